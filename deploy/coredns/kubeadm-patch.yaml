# Mounts the rewrite rules in kubeadm's CoreDNS, where k3s and AKS have them:
#   kubectl -n kube-system patch deployment coredns --patch-file deploy/coredns/kubeadm-patch.yaml
spec:
  template:
    spec:
      containers:
        - name: coredns
          volumeMounts:
            - {name: custom-config-volume, mountPath: /etc/coredns/custom, readOnly: true}
      volumes:
        - name: custom-config-volume
          configMap: {name: coredns-custom, optional: true}
