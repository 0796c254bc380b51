signs: [note, notes, notebook, notebooks, handwriting, stylus, markdown, journal]
features:
  sync: keeping notes the same on every device
  lost notes: notes or edits that vanish or are not saved
  duplicates: conflicting copies of one note
  offline use: reading and writing without a connection
  typing: the keyboard, the cursor and selecting text
  formatting: fonts, headings, colours and Markdown
  copy and paste: pasting text into a note and out of it
  undo: undoing a change, and a note's version history
  checklists: to-do lists and tick boxes
  tables: rows and columns inside a note
  handwriting: writing and drawing with a pen or stylus
  text recognition: converting photographed words into editable text (OCR)
  images: inserting, resizing and viewing pictures
  scanning: photographing paper documents with the camera
  PDF markup: opening, highlighting and annotating PDF files
  audio notes: recording, dictating and playing back speech
  web clipper: saving articles and links from the browser
  search: finding a note by its words
  folders: arranging notes in notebooks and folders
  tags: labelling and filtering notes
  sorting: the order of the note list, and pinned notes
  links between notes: internal links and backlinks
  templates: ready-made pages and paper styles
  reminders: due dates and alarms on notes and tasks
  sharing: sending a note to others and editing it together
  import and export: moving notes to and from other apps and formats
  printing: printing a note on paper
  backup: making a backup, and restoring notes from it or from the bin
  locked notes: protecting notes with a passcode, fingerprint or encryption
  widgets: home screen widgets and quick capture
  dark mode: the dark theme and other colour themes
  AI assistant: generated summaries and writing suggestions
  free plan limits: caps on notes, storage and devices without paying
  subscription: the price, billing and cancelling of a paid plan
  ads: advertisements and prompts to upgrade
  battery: battery drain and overheating
