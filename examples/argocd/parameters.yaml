# Stands in for AWS Parameter Store. These values are made up; never commit real ones.
- Name: /precast/dev/seal-seed
  Type: SecureString
  Value: a-demo-dev-seed-that-is-public-and-so-protects-nothing
- Name: /dev/shop/db/password
  Type: SecureString
  Value: demo-dev-password
- Name: /precast/prod/seal-seed
  Type: SecureString
  Value: a-demo-prod-seed-that-is-public-and-so-protects-nothing
- Name: /prod/shop/db/password
  Type: SecureString
  Value: demo-prod-password
