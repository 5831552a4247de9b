apiVersion: v1
kind: Secret
metadata:
  name: site-tor-secret
  namespace: web
  annotations:
    precast.dev/onion-address: x6znv2pojsynrub5iui5cp4jskxgyqpsz7xcbjxyksxwmbddyg26dmyd.onion
data:
  onionAddress: eDZ6bnYycG9qc3lucnViNWl1aTVjcDRqc2t4Z3lxcHN6N3hjYmp4eWtzeHdtYmRkeWcyNmRteWQub25pb24=
  privateKey: UN04KCvuT1twe3eB8aIiyy17oUNU61UMOaxOiSSncWkEp8Mrg0i+jlYPX+s6RNCtD6irvQtI+FJrIJ3RX2pWcg==
  privateKeyFile: PT0gZWQyNTUxOXYxLXNlY3JldDogdHlwZTAgPT0AAABQ3TgoK+5PW3B7d4HxoiLLLXuhQ1TrVQw5rE6JJKdxaQSnwyuDSL6OVg9f6zpE0K0PqKu9C0j4UmsgndFfalZy
  publicKey: v7La6e5MsNjQPUUR0T+Jkq5sQfLP7iCm+FSvZgRjwbU=
  publicKeyFile: PT0gZWQyNTUxOXYxLXB1YmxpYzogdHlwZTAgPT0AAAC/strp7kyw2NA9RRHRP4mSrmxB8s/uIKb4VK9mBGPBtQ==
type: tor.k8s.torproject.org/onion-v3
