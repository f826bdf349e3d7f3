# RBAC cannot say "only namespaces with this label". Without this, the operator could bind itself anywhere.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: sredrill-sandboxes-only}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [namespaces], operations: [CREATE, UPDATE, DELETE]}
      - {apiGroups: [rbac.authorization.k8s.io], apiVersions: [v1], resources: [rolebindings], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: operator
      expression: request.userInfo.username == "system:serviceaccount:{{ .Release.Namespace }}:operator"
  variables:
    - name: binds
      expression: request.resource.resource == "rolebindings"
    - name: labels
      expression: >-
        variables.binds ? namespaceObject.metadata.labels :
        request.operation == "CREATE" ? object.metadata.labels : oldObject.metadata.labels
    # A namespace that opted in can be given bindings, but can itself be neither changed nor deleted.
    - name: optIn
      expression: >-
        variables.binds && "sredrill.dev/opt-in" in variables.labels ? variables.labels["sredrill.dev/opt-in"] : ""
  validations:
    # With helm, the release's own RoleBindings are applied too. RBAC lets them grant only what the operator holds.
    # The last case is the rollback after the label is taken off: it applies them again as they are, and only
    # sredrill-helm lets the operator update Secrets.
    - expression: >-
        "sredrill.dev/sandbox" in variables.labels
        || variables.optIn == "helm" && object.roleRef.name != "sredrill-sandbox"
        || variables.optIn == "chaos" && [object.metadata.name, object.roleRef.name]
           in [["sredrill-viewer", "sandbox-viewer"], ["sredrill-chaos", "sredrill-chaos"]]
        || variables.binds && request.operation == "UPDATE"
           && has(object.subjects) && has(oldObject.subjects) && object.subjects == oldObject.subjects
           && authorizer.group("").resource("secrets").namespace(request.namespace).check("update").allowed()
      message: The operator touches only the namespaces that it made, and those that opted in, as far as they did.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: sredrill-sandboxes-only}
spec:
  policyName: sredrill-sandboxes-only
  validationActions: [Deny]
