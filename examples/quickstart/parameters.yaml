# Stands in for AWS Parameter Store. These values are made up; never commit real ones.
- Name: /precast/seal-seed
  Type: SecureString
  Value: a-demo-seed-that-is-public-and-so-protects-nothing
- Name: /shop/db/host
  Type: String
  Value: db.internal.example.com
- Name: /shop/db/password
  Type: SecureString
  Value: demo-db-password
- Name: /shop/payments/API_KEY
  Type: SecureString
  Value: demo-payments-key
