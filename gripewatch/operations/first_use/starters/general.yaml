# Every app gets these. Each other file adds to them.
features:
  crashes: the app crashing, freezing or failing to open
  speed: slow loading, lag and waiting for screens
  login: signing in, passwords and verification codes
  sign-up: creating and registering a new account
  notifications: push notifications and alerts that are missing, late or too many
  design: the layout, navigation and look of the screens
  customer support: getting help or a reply from customer service
  privacy: personal data, tracking and permissions
