signs: [bank, banking, transfer, deposit, wallet, loan, balance, invest, crypto, withdraw, finance]
features:
  transfers: sending and receiving money
  cards: ordering, activating and paying with a debit or credit card
  deposits and withdrawals: adding money to the account and taking it out
  balance and statements: the account balance and transaction history
  identity checks: verifying identity with documents or a selfie
  blocked accounts: an account that is frozen, locked or closed
  fees: charges, interest and exchange rates
