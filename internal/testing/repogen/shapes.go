package repogen

import "fmt"

// Overlays has apps as bases, each with a Secret of references, and four environments that patch each app.
// It needs a certificate in cert.pem, and the parameters.
var Overlays = Shape{"overlays", 40, overlays}

// Shapes are all that there are. Only [Overlays] reads parameters.
var Shapes = []Shape{
	Overlays,
	{"patches", 100, patchForEach},
	{"prefix", 300, prefixedParents},
	{"private", 100, privateOnions},
	{"components", 50, components},
	{"tenants", 50, tenants},
	{"layers", 50, deprecatedLayers},
	{"vendored", 50, vendored},
}

func overlays(r *Repository, count int) {
	apps := names(count)
	r.add("precast.yaml", "", `apiVersion: precast.dev/v1alpha1
kind: Precast
spec:
  environments: [envs/*]
  output: rendered/{env}
  sealing: {certificateFile: cert.pem, seed: /seed}
`)
	r.addParameter("/seed")
	for i, app := range apps {
		r.base(app)
		r.add("apps/APP/kustomization.yaml", app, "- secret.yaml\n")
		r.add("apps/APP/secret.yaml", app, "apiVersion: v1\nkind: Secret\nmetadata: {name: APP}\nstringData:\n"+
			"  LICENCE: "+r.addParameter("/shared/"+app+"/licence")+"\n")
		if i%10 == 0 {
			r.add("apps/APP/kustomization.yaml", app, "- egress.yaml\n")
			r.add("apps/APP/egress.yaml", app, externalService)
		}
	}
	for _, env := range []string{"dev", "staging", "prod-eu", "prod-us"} {
		dir := "envs/" + env
		r.Builds = append(r.Builds, dir)
		r.add(dir+"/kustomization.yaml", "", "namespace: shop\nlabels: [{pairs: {env: "+env+"}}]\n")
		r.addEach(dir, "resources", apps, "- ../../apps/APP\n")
		r.addEach(dir, "patches", apps, "- path: APP.yaml\n")
		for _, app := range apps {
			r.add(dir+"/APP.yaml", app, workloadHead+r.pick("spec: {replicas: 4}\n", containerPatch)+
				"---\napiVersion: v1\nkind: Secret\nmetadata: {name: APP}\nstringData:\n"+
				"  PASSWORD: "+r.addParameter("/"+env+"/"+app+"/password")+"\n")
		}
	}
}

// flat writes the objects of all apps into one file of the kustomization in site/.
func (r *Repository) flat(apps []string, objects func() string) {
	r.Builds = []string{"site"}
	r.add("site/kustomization.yaml", "", "namespace: shop\nresources: [all.yaml]\n")
	for _, app := range apps {
		r.add("site/all.yaml", app, objects())
	}
}

func patchForEach(r *Repository, count int) {
	r.flat(names(count), func() string { return r.workload() + service })
	r.add("site/kustomization.yaml", "", "patches:\n")
	for _, app := range names(count) {
		r.add("site/kustomization.yaml", app, r.patch())
	}
}

func prefixedParents(r *Repository, count int) {
	r.flat(names(count), func() string { return r.saved(service + onionService + externalService) })
	r.add("site/kustomization.yaml", "", r.pick("namePrefix: prod-\n", "namePrefix: a-\nnameSuffix: -eu\n"))
}

// privateOnions has the most names that precast's kinds must follow.
func privateOnions(r *Repository, count int) {
	r.flat(names(count), func() string { return service + onionService + private + r.keySecret() })
	r.add("site/kustomization.yaml", "", "namePrefix: prod-\n")
	r.addEach("site", "secretGenerator", names(count), clientGenerator)
}

func components(r *Repository, count int) {
	const component = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n"
	apps := names(count)
	r.Builds = []string{"site"}
	r.addEach("site", "resources", apps, "- ../apps/APP\n")
	r.add("site/kustomization.yaml", "", "namespace: shop\ncomponents: [../tuning, ../passwords, ../hosts]\n")
	r.add("tuning/kustomization.yaml", "", component+"patches:\n- target: {kind: Deployment}\n  path: sidecar.yaml\n")
	r.add("tuning/sidecar.yaml", "any", workloadHead+
		"spec: {template: {spec: {containers: [{name: proxy, image: example.com/proxy:1}]}}}\n")
	r.addEach("tuning", "configMapGenerator", apps, "- {name: APP, behavior: merge, envs: [APP.env]}\n")
	r.add("passwords/kustomization.yaml", "", component)
	r.addEach("passwords", "secretGenerator", apps, "- {name: APP, literals: [USER=APP]}\n")
	r.add("hosts/kustomization.yaml", "", component)
	r.addEach("hosts", "replacements", apps, `- source: {kind: Service, name: APP}
  targets:
  - select: {kind: Deployment, name: APP}
    fieldPaths: ["spec.template.spec.containers.[name=app].env.[name=HOST].value"]
    options: {create: true}
`)
	for _, app := range apps {
		r.base(app)
		r.add("tuning/APP.env", app, "LOG_LEVEL="+r.pick("debug", "warn", "on", "1.0")+"\n")
	}
}

// tenants builds one base many times, each under a prefix and in a namespace of its own.
func tenants(r *Repository, count int) {
	r.Builds = []string{"site"}
	r.base("shop")
	r.add("apps/shop/kustomization.yaml", "", "- parents.yaml\n")
	r.add("apps/shop/parents.yaml", "shop", onionService+externalService)
	r.addEach("site", "resources", names(count), "- ../tenants/APP\n")
	for _, tenant := range names(count) {
		r.add("tenants/APP/kustomization.yaml", tenant, "namespace: APP\nnamePrefix: APP-\nresources: [../../apps/shop]\n"+
			r.pick("", "replicas: [{name: shop, count: 2}]\n", "images: [{name: example.com/shop, newTag: APP}]\n"))
	}
}

// deprecatedLayers is a chain of overlays that nobody has updated for years.
func deprecatedLayers(r *Repository, count int) {
	apps := names(count)
	r.flat(apps, func() string { return r.workload() + service })
	r.add("site/kustomization.yaml", "", "vars: [{name: FIRST, objref: {apiVersion: v1, kind: Service, name: app-0}}]\n")
	for depth := range 5 {
		dir := fmt.Sprintf("layer-%d", depth)
		r.add(dir+"/kustomization.yaml", dir, "bases: [../"+r.Builds[0]+"]\ncommonLabels: {APP: \"true\"}\n"+
			r.pick("", "namePrefix: a-\n", "nameSuffix: -b\n", "namespace: APP\n", "commonAnnotations: {layer: APP}\n"))
		r.Builds[0] = dir
		patched := apps[:(count+4)/5]
		r.addEach(dir, "patchesStrategicMerge", patched, "- APP.yaml\n")
		r.addEach(dir, "patchesJson6902", patched,
			"- {target: {group: apps, version: v1, kind: Deployment, name: APP}, path: args.json}\n")
		r.add(dir+"/args.json", "", `[{"op": "add", "path": "/spec/template/spec/containers/0/args", "value": ["$(FIRST)"]}]`)
		for _, app := range patched {
			r.add(dir+"/APP.yaml", app, workloadHead+containerPatch)
		}
	}
}

// vendored has long files and next to nothing for kustomize to do, so that reading them is all the work.
func vendored(r *Repository, count int) {
	r.Builds = []string{"site"}
	r.addEach("site", "resources", names(count), "- APP.yaml\n")
	for _, app := range names(count) {
		r.add("site/APP.yaml", app, r.definition())
	}
}
