apiVersion: bitnami.com/v1alpha1
kind: SealedSecret
metadata:
  name: in-one-namespace
  namespace: shop
  annotations:
    precast.dev/key-fingerprint: SHA256:kRaXgKCtmK6CBM6dXla8MllHo13DTiFoNI6UtO7ec0c
    precast.dev/owner: Secret/in-one-namespace
    precast.dev/sealed-for: shop/*
    precast.dev/source-hash: v1:9cb94cba5cf116dc0888184926dfc855eb1e152042b2ac3a0d861d60b24bb6d8
    sealedsecrets.bitnami.com/namespace-wide: "true"
  labels:
    app.kubernetes.io/managed-by: precast
spec:
  encryptedData:
    password: AQBsKDQVELCNRH/pnG+98Hzi5gi/Cge//VRREGKcMcPSlizwculQSaH0/i/aDdxt+8fh8xD42qhn/70YkCkmvmmsMeye8VLWOjvyLErbzoKCeK2oMewrSRsn78Hn1LasMi0qroW5butLea/FJS72fRZdl+EVag8lstYYl9sy6nThKrWhjDJ5WfnADfgA0W6k1rvfbDWwlHqYNgRM7KGO1GBHrqtmWSoPiDO7jOimwV+QIKlj8ZBpn1YmFibmW2rMtMzL/Hv1KuKYOwJmaCqtK52CXapaakHZiuhhyBj/TwsLPFplEnNUbgc1q8Q1nuX1iwRD6ZdIizvpD5z3BXNAQl80OXAaK3NYsyvQiLKHOuy00VbzELud+IQUfBWXaA==
  template:
    metadata:
      annotations:
        sealedsecrets.bitnami.com/namespace-wide: "true"
---
apiVersion: bitnami.com/v1alpha1
kind: SealedSecret
metadata:
  name: anywhere
  annotations:
    precast.dev/key-fingerprint: SHA256:kRaXgKCtmK6CBM6dXla8MllHo13DTiFoNI6UtO7ec0c
    precast.dev/owner: Secret/anywhere
    precast.dev/sealed-for: '*/*'
    precast.dev/source-hash: v1:15de8cda8640671d8d81cb15c2b358a12ffb67026ad85b02a760b11470d895f3
    sealedsecrets.bitnami.com/cluster-wide: "true"
  labels:
    app.kubernetes.io/managed-by: precast
spec:
  encryptedData:
    password: AQBN/HeLvDKoFDziyLSVC2sR/E6yZ0zoLnXfg1hek//VFtyw6wCMy3hpjVRHXaUwWUyccjPw1pHpAN2y6QhUls+yCsnktLSPzR5LLQxmLlJyR3CbBKGanTa3luOVNP/uEz74qKJf/ScIQqsIRDgzaNCW5C1KoW6dzkZR4HvFW0f/Fx8vmTX5dv+/3FyOVUizyi4c7Gcs0r/0hAxVYIR0P+ZEPWdWtXZnfjM1FQS0WtQLKbI1U5/QCzHFjRsdQRtQbxTs8XUUCO0DKjcfeyMa6B+nf78NOsY2vsJYyHtmx6oBdvB8S6SwDQu7mFNeZmy6/k0K4Duk3bu9FoKaiG8+3NZctndDIehIGC7wPRkge22Nm/RjjAQfSoBRxfCjPg==
  template:
    metadata:
      annotations:
        sealedsecrets.bitnami.com/cluster-wide: "true"
