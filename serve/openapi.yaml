openapi: 3.0.3
info:
  title: vmsched
  version: "1"
  description: Ranks hosts for a VM. A request brings all that the policy needs, and the server keeps none of it.
security:
  - {}
  - token: []
paths:
  /v1/rank:
    post:
      operationId: rank
      summary: Returns the host that the policy takes, and up to two that it would take in its place.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Question"}
            example:
              vm: {cpu: 4, mem: 16}
              hosts:
                - {name: a, capacity: {cpu: 64, mem: 256}}
                - {name: b, capacity: {cpu: 64, mem: 256}, used: {cpu: 56, mem: 128}}
                - {name: c, capacity: {cpu: 64, mem: 256}, vms: [{cpu: 8, mem: 32, group: web, age: 3600}]}
      responses:
        "200":
          description: A ranking, which is empty if the server has no preference.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Answer"}
        "400": {description: The request breaks this description. The body says how, as text.}
        "401": {description: The server asks for a token or a client certificate.}
        "413": {description: The request is larger than 64 MB.}
        "503": {description: The server is too busy. Place the VM without it.}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  schemas:
    Question:
      type: object
      additionalProperties: false
      required: [vm, hosts]
      properties:
        vm: {$ref: "#/components/schemas/VM"}
        hosts:
          description: The hosts that may take the VM, in the same order every time. A tie goes to the first.
          type: array
          minItems: 1
          maxItems: 100000
          items: {$ref: "#/components/schemas/Host"}
    Host:
      type: object
      additionalProperties: false
      required: [name, capacity]
      description: A host with nothing in `used` or `vms` is empty, and a rule takes it only if no other fits.
      properties:
        name: {type: string, minLength: 1}
        capacity:
          description: What VMs may take, after reserves and overcommit.
          allOf: [{$ref: "#/components/schemas/Amounts"}]
        used:
          description: What is taken by VMs that `vms` does not list. It counts as one VM, a day old.
          allOf: [{$ref: "#/components/schemas/Amounts"}]
        vms:
          type: array
          items: {$ref: "#/components/schemas/VM"}
    VM:
      type: object
      additionalProperties: false
      properties:
        cpu: {$ref: "#/components/schemas/Amount"}
        mem: {$ref: "#/components/schemas/Amount"}
        gpu: {$ref: "#/components/schemas/Amount"}
        disk: {$ref: "#/components/schemas/Amount"}
        name: {type: string, description: Used only in the report of shadow mode.}
        group: {type: string, description: Its tenant or service.}
        limit: {type: integer, description: "If positive, the VM stays off a host that lists so many VMs of its group."}
        age: {type: number, description: The seconds for which a running VM has run.}
    Amounts:
      type: object
      additionalProperties: false
      properties:
        cpu: {$ref: "#/components/schemas/Amount"}
        mem: {$ref: "#/components/schemas/Amount"}
        gpu: {$ref: "#/components/schemas/Amount"}
        disk: {$ref: "#/components/schemas/Amount"}
    Amount:
      description: Cores, GPUs, or GB of 1,024 MB. One that is left out is 0.
      type: number
      minimum: 0
      maximum: 1000000
    Answer:
      type: object
      required: [ranking]
      properties:
        ranking:
          description: The best host first, each as it is before the placement.
          type: array
          maxItems: 3
          items:
            type: object
            required: [host, vms, free, capacity]
            properties:
              host: {type: string}
              vms: {type: integer, description: "Its VMs, with `used` as one."}
              free: {$ref: "#/components/schemas/Amounts"}
              capacity: {$ref: "#/components/schemas/Amounts"}
        abstained: {type: string, description: Why the ranking is empty.}
