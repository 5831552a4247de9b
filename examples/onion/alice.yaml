# From `precast keygen --client alice`. Its private key was thrown away: make your own.
apiVersion: v1
kind: Secret
metadata:
  name: alice
stringData:
  publicKey: K3A7CMG7HS4XSFNNVA2IDCXHRQMAQIRYYY5IIF2LSJGTTQLV5RKA
