signs: [calendar, email, emails, documents, tasks, spreadsheet, inbox, files]
features:
  sync: keeping data the same across devices
  editing: writing and formatting notes, tasks and documents
  files: uploading, downloading and opening attachments
  sharing: inviting others and working together
  calendar: events, meetings and reminders
  search: finding saved items
  subscription: the price, billing and cancelling of a paid plan
