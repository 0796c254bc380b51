signs: [post, posts, followers, feed, friends, stories, tweet, social]
features:
  messages: sending and receiving chat messages
  calls: voice and video calls
  feed: the posts and recommendations in the timeline
  posting: uploading and sharing posts, photos and videos
  bans: accounts that are suspended or banned, and removed content
  spam and abuse: bots, scams and harassment from other users
  ads: advertisements and sponsored posts
