apiVersion: bitnami.com/v1alpha1
kind: SealedSecret
metadata:
  name: db
  namespace: shop
  annotations:
    precast.dev/key-fingerprint: SHA256:kRaXgKCtmK6CBM6dXla8MllHo13DTiFoNI6UtO7ec0c
    precast.dev/owner: Secret/db
    precast.dev/sealed-for: shop/db
    precast.dev/source-hash: v1:2835c73ca695c3dd4ca0c53edca9dfe1287ce879acf056bacfca76a755fb7dbc
    reloader.stakater.com/match: "true"
  labels:
    app.kubernetes.io/managed-by: precast
    team: shop
spec:
  encryptedData:
    key: AQBH4iyCDrnnEK1CHRUXLDtxqlLiCCHkgmjdeg8wsYsoUiw9oZxxYW26VkQEMHSNZN7pakEOk16ElvG8cBB5IrAWdnLevzg+226pLmd7lIJM4dwz4XLVhoE2/cGbJXRstt2PKT2tdRDLYb1snmD89y0+fT5mKk8GQIRXitQ9ltAmnFRAiWKekMzms/BWKZLVo2VipUb4rJu49LXH3XxibISsc2shMFP+CV2l6RbEcQNKYzIlTfvqKAAicC7bIlCPHn+9Eq6J+/skBkX8/NJJ2v9axnYHX0KNFPGG/3Ud1jotG25OFJg+ScARAsL+XcVJGEfXG3DhE34HHnQFVDqk7Cd7/LHXk6CTaBU4zlI42/HSFxM9
    password: AQAZZ8LxbvDU0oESzaauKAiwCstoF3lKF+FR3x2Z0YY/ZaaR09xPekbIS6axEk8IA4bqoO30iSovt7gq+oRFEnPSb0uRKO4l9YtH1wQwDqskGCnErbrhCbae91YBBRMflS/hozQ/XWWQAIyyc2EYov4XvPN1HTs5L5LhMofLnwyIfYQS8Tsc/XiyzW/22mrBfScdyYwvpqncPRJZ8ub9jPBrcPY5ViWn1GjEUz4Pon1v92LGvdSnW9DpqKT1EmW+K+pmd/+RyP76Zi1C9uhw1c9i10T/Zq7I3nplGDzYYmR45yoq25vO8cKlDQRVWPUb5TIlAAUU5yKLIoz2adSvFLT6a6Sk+tSvd3pMDVbjGTskHs9efZ3DzZEevdgKNg==
    url: AQAtcniRfiOqSBOwhO0U7s4EUucImnHrqKKMlD3ILJ1poe/4XtCcc/hus8ov4tPv+JL2WKWJBFSp/sXeqLVOMwISyl3PMQNLhiNitWgpTjozqGtavrkxTp1eCV+ZMEXmyMbnKbo2xdO+pxUpwBQ0jz+X+l+zLw8MoWnCA0EpD4cr/TwSjRCmxY2sIEs2BIrkCag7lxSVgg4YF1drF7mkb1gnd+ckc8yv3o8i3UHAZRIe3VGHbIoKOxa/ASdnu5jjxQ2AB+s9KTd+JSvwcBZwZh0d/m5jZg2PD03/WDyUnoZnwnfYCj+zCGuuvNT+yMhziybxh6ND2XdfYLyNvqUoEi4k+QkhYoVZr58IbH7zqBdI4V8row1I8u/CvNxMp2sqSlNXc5Nbc853um47leYNxqDG5jjQ0w==
    username: AQCyFfCLQ0yMePkEW19P+5nIYUeAnaseZvyRqTgVq0RjmuNjpjHtDeX95DS+QdWVpYLGgDL5VAsppqc9TzvWlYACE3LValkBlAUsBuAjz57XrpHHpi1yWmGw/AKSf/mM+XVnKSseN461zL1AUFCsM1KE/aADzONs6+6fEwIQXqe2zXRVQlV60sJCqXdpx8szPcy83rb9fWHc0/ITKP1lY5ixc5GmYmAIRI1SNl3jJhmmz4zDaTQ3O/09OzskjcNRwbOEahcfdshgJsFF4FBQOtu7uqdgg5vuiOvRml5+e4Hws8nKQGwZKEC60d5M3Y5bIlW+VAEklyKQcmTL2yPf6Mo8uZJ4PQt7881VCMPBMkMYDoq+pQ8=
  template:
    metadata:
      annotations:
        reloader.stakater.com/match: "true"
      labels:
        team: shop
    immutable: true
    type: kubernetes.io/basic-auth
---
# Not precast's.
apiVersion: v1
kind: Secret
metadata:
  name: plain
  namespace: shop
stringData:
  mode: test
