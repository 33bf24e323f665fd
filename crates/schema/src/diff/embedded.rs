//! Recognises the types that a CRD takes from Kubernetes. A schema does not name them, so their fields have to.

use std::collections::HashSet;
use std::sync::LazyLock;

use crate::crd::{Schema, SchemaPath, Step};
use crate::rules::Rule;

/// A type of Kubernetes.
struct KnownType {
    /// What a note calls it.
    name: &'static str,
    /// Every release has these fields.
    always: Vec<&'static str>,
    /// Those, and the fields that only some releases or some uses have.
    fields: HashSet<&'static str>,
}

/// The names of the fields stand between spaces.
fn known(name: &'static str, always: &'static str, sometimes: &'static str) -> KnownType {
    KnownType {
        name,
        always: always.split(' ').collect(),
        fields: always.split(' ').chain(sometimes.split(' ')).collect(),
    }
}

static KNOWN: LazyLock<Vec<KnownType>> = LazyLock::new(known_types);

fn known_types() -> Vec<KnownType> {
    vec![
        known(
            "pod specs",
            "containers volumes restartPolicy nodeName hostPID hostIPC",
            "activeDeadlineSeconds affinity automountServiceAccountToken dnsConfig dnsPolicy enableServiceLinks \
         ephemeralContainers hostAliases hostNetwork hostUsers hostname hostnameOverride imagePullSecrets \
         initContainers nodeSelector os overhead preemptionPolicy priority priorityClassName readinessGates \
         resourceClaims resources runtimeClassName schedulerName schedulingGates securityContext serviceAccount \
         serviceAccountName setHostnameAsFQDN shareProcessNamespace subdomain terminationGracePeriodSeconds \
         tolerations topologySpreadConstraints workloadRef",
        ),
        known(
            "containers",
            "name image command args env terminationMessagePath stdin tty",
            "envFrom imagePullPolicy lifecycle livenessProbe ports readinessProbe resizePolicy resources restartPolicy \
         restartPolicyRules securityContext startupProbe stdinOnce targetContainerName terminationMessagePolicy \
         volumeDevices volumeMounts workingDir",
        ),
        known("containers", "name value valueFrom", ""),
        known("containers", "configMapRef secretRef prefix", ""),
        known("resource limits", "limits requests", "claims"),
        known(
            "probes",
            "exec httpGet tcpSocket periodSeconds",
            "failureThreshold grpc initialDelaySeconds successThreshold terminationGracePeriodSeconds timeoutSeconds",
        ),
        known(
            "security contexts",
            "runAsUser runAsNonRoot seLinuxOptions",
            "allowPrivilegeEscalation appArmorProfile capabilities fsGroup fsGroupChangePolicy privileged procMount \
         readOnlyRootFilesystem runAsGroup seLinuxChangePolicy seccompProfile supplementalGroups \
         supplementalGroupsPolicy sysctls windowsOptions",
        ),
        known(
            "volumes",
            "emptyDir hostPath persistentVolumeClaim downwardAPI nfs",
            "awsElasticBlockStore azureDisk azureFile cephfs cinder configMap csi ephemeral fc flexVolume flocker \
         gcePersistentDisk gitRepo glusterfs image iscsi name photonPersistentDisk portworxVolume projected quobyte \
         rbd scaleIO secret storageos vsphereVolume",
        ),
        known(
            "volumes",
            "configMap downwardAPI secret serviceAccountToken",
            "clusterTrustBundle podCertificate",
        ),
        known(
            "volumes",
            "name mountPath mountPropagation subPath",
            "readOnly recursiveReadOnly subPathExpr",
        ),
        known(
            "volume claims",
            "accessModes resources storageClassName volumeMode volumeName",
            "dataSource dataSourceRef selector volumeAttributesClassName",
        ),
        known(
            "volume claims",
            "accessModes capacity conditions phase",
            "allocatedResourceStatuses allocatedResources currentVolumeAttributesClassName modifyVolumeStatus resizeStatus",
        ),
        known(
            "service specs",
            "clusterIP externalName ports selector sessionAffinity type",
            "allocateLoadBalancerNodePorts clusterIPs externalIPs externalTrafficPolicy healthCheckNodePort \
         internalTrafficPolicy ipFamilies ipFamilyPolicy loadBalancerClass loadBalancerIP loadBalancerSourceRanges \
         publishNotReadyAddresses sessionAffinityConfig topologyKeys trafficDistribution",
        ),
        known(
            "affinities",
            "preferredDuringSchedulingIgnoredDuringExecution requiredDuringSchedulingIgnoredDuringExecution",
            "",
        ),
        known("affinities", "nodeAffinity podAffinity podAntiAffinity", ""),
        known(
            "tolerations",
            "effect key operator tolerationSeconds value",
            "",
        ),
        known(
            "spread constraints",
            "maxSkew topologyKey whenUnsatisfiable",
            "labelSelector matchLabelKeys minDomains nodeAffinityPolicy nodeTaintsPolicy",
        ),
        known("label selectors", "matchExpressions matchLabels", ""),
        known(
            "conditions",
            "lastTransitionTime message observedGeneration reason status type",
            "",
        ),
        known(
            "references",
            "apiVersion fieldPath kind name namespace resourceVersion uid",
            "",
        ),
        known("references", "key name optional", ""),
    ]
}

/// A project's own reference has the same few fields as those of Kubernetes, and only this text tells them apart.
const REFERENT: &str = "Name of the referent";
static REFERENCE: LazyLock<KnownType> =
    LazyLock::new(|| known("references", "name", "defaultMode items optional"));

impl KnownType {
    fn has(&self, field: &str) -> bool {
        self.fields.contains(field)
    }

    /// A large type may have a few fields of a later Kubernetes.
    fn fits(&self, schema: &Schema) -> bool {
        let fields = &schema.properties;
        let is_declared = |field: &&str| schema.property(field).is_some();
        if fields.len() < self.always.len() || !self.always.iter().all(is_declared) {
            return false;
        }
        let unknown = fields.iter().filter(|(name, _)| !self.has(name)).count();
        unknown <= fields.len() / 8
    }
}

fn type_of(schema: &Schema) -> Option<&'static KnownType> {
    let name = schema.property("name");
    let described = name.and_then(|name| name.description.as_deref());
    if described.is_some_and(|text| text.starts_with(REFERENT)) && REFERENCE.fits(schema) {
        return Some(&REFERENCE);
    }
    KNOWN.iter().find(|known| known.fits(schema))
}

/// The outermost type of Kubernetes that a change lies in. The type has to be that on both sides.
pub fn embedded_type(
    rule: Rule,
    path: &SchemaPath,
    mut old: &Schema,
    mut new: &Schema,
) -> Option<&'static str> {
    let mut steps = path.0.iter().map(Step::borrowed);
    loop {
        let step = steps.next();
        if let Some(known) = type_of(new) {
            let is_inside = match step {
                Some(Step::Field(name)) if old.property(name).or(new.property(name)).is_some() => {
                    known.has(name)
                }
                // Any other keyword on the type as a whole may be the project's own.
                _ => rule == Rule::MapTypeChanged,
            };
            if is_inside && known.fits(old) {
                return Some(known.name);
            }
        }
        old = old.child(step?)?;
        new = new.child(step?)?;
    }
}
