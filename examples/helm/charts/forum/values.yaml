# The address of the key that is in the cluster, as RELEASE-tor-secret.
onionAddress: f7skxoesid6ndhjfn5tug7qcwe7a4w5xpl2f4k7nfiyeptjnzxb6deid.onion
mailHost: smtp.example.com
database:
  # To Helm, a reference is a string like any other.
  password: ref+awsssm://forum/db/password
