# Stands in for Parameter Store. Never commit real values.
- Name: /precast/seal-seed
  Type: SecureString
  Value: a-demo-seed-that-protects-nothing
- Name: /shop/db/password
  Type: SecureString
  Version: 1
  Value: last-years-password
- Name: /shop/db/password
  Type: SecureString
  Version: 2
  Value: this-years-password
