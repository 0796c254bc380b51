signs: [chat, chats, messages, messaging, messenger, texts, texting, sms, stickers]
features:
  sending messages: messages that fail to send, or arrive late or never
  group chats: creating groups and managing their members
  calls: voice and video calls, their sound and picture
  photos and videos: sending and opening pictures, clips and files
  voice messages: recording and playing voice notes
  contacts: finding and adding people from the address book
  chat backup: saving the chat history and restoring it on a new phone
  linked devices: using the same chats on a computer or tablet
  stickers and emoji: stickers, GIFs and reactions
  spam: scams and unwanted messages from strangers
  bans: accounts or phone numbers that are blocked by the service
