signs: [meeting, meetings, webinar, conference, mute, unmute, microphone, mic, breakout, host]
features:
  joining a meeting: entering a call by its link, code or invitation
  waiting room: being held in the lobby until the host lets people in
  dropped calls: being disconnected or thrown out in the middle of a meeting
  weak networks: reconnecting and poor calls on slow Wi-Fi or mobile data
  microphone: others cannot hear the speaker, and muting and unmuting
  sound: hearing the others, with low volume, silence or choppy voices
  echo and noise: feedback, background noise and its suppression
  headsets: Bluetooth headphones, earbuds and choosing the loudspeaker
  camera: turning on one's own video and switching cameras
  video quality: a blurry, frozen or black picture of the others
  backgrounds: virtual backgrounds, blur and face filters
  gallery view: how many participants are shown, pinning and spotlight
  screen sharing: presenting one's screen or slides, and seeing another's
  whiteboard: drawing and annotating together
  recording: recording a meeting and playing it back
  captions: live subtitles, transcripts and translation
  breakout rooms: splitting a meeting into smaller groups
  raising hands: the raised hand and emoji reactions
  polls: polls, quizzes and question sessions
  host controls: muting, removing and promoting participants
  uninvited guests: strangers who break into or disrupt a meeting
  meeting limits: caps on a meeting's length or number of people
  scheduling: planning meetings, invitations and the calendar
  incoming calls: ringing, answering and missed calls
  dial-in: joining by telephone number
  chat: writing, sending and reading messages
  files: uploading, downloading and opening shared documents and pictures
  contacts: finding colleagues and the address book
  presence: the available, busy and away status
  several accounts: switching between organisations, and guest access
  multitasking: picture-in-picture, and staying in a call while using other apps
  tablets: the layout on an iPad or tablet, and rotating the screen
  battery: battery drain and overheating
  subscription: the price, billing and cancelling of a paid plan
  accessibility: screen readers, text size and contrast
