signs: [music, songs, playlist, movie, movies, episode, streaming, podcast, subtitles, playback]
features:
  playback: playing video or audio, buffering and stopping
  downloads: saving content to play offline
  casting: playing on a TV, speaker or in the car
  library: playlists, favourites and watch history
  search: finding titles, songs and shows
  subscription: the price, billing and cancelling of a paid plan
  ads: advertisements that interrupt
