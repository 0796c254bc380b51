signs: [game, gameplay, level, levels, players, multiplayer, puzzle]
features:
  saved progress: lost saves, levels and items
  purchases: buying in-game items, and not receiving them
  servers: connecting to online matches, and being disconnected
  matchmaking: unfair opponents and long queues
  controls: touch, keyboard and controller input
  graphics: frame rate and visual glitches
  cheating: hackers and cheaters
  ads: advertisements that interrupt play
