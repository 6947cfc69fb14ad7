app:
  description: ''
  mode: workflow
  name: Pollen brief
dependencies: []
kind: app
version: 0.3.0
workflow:
  conversation_variables: []
  environment_variables: []
  features: {}
  graph:
    edges:
    - data:
        sourceType: start
        targetType: http-request
      id: 1790589148299-source-1790625728028-target
      source: '1790589148299'
      sourceHandle: source
      target: '1790625728028'
      targetHandle: target
      type: custom
    - data:
        sourceType: http-request
        targetType: code
      id: 1790625728028-source-1790491150509-target
      source: '1790625728028'
      sourceHandle: source
      target: '1790491150509'
      targetHandle: target
      type: custom
    - data:
        sourceType: code
        targetType: template-transform
      id: 1790491150509-source-1790732553475-target
      source: '1790491150509'
      sourceHandle: source
      target: '1790732553475'
      targetHandle: target
      type: custom
    - data:
        sourceType: template-transform
        targetType: end
      id: 1790732553475-source-1790951154001-target
      source: '1790732553475'
      sourceHandle: source
      target: '1790951154001'
      targetHandle: target
      type: custom
    nodes:
    - data:
        desc: ''
        title: Start
        type: start
        variables:
        - label: town
          max_length: 500
          options: []
          required: true
          type: text-input
          variable: town
      id: '1790589148299'
      position:
        x: 80
        y: 240
      type: custom
    - data:
        authorization:
          config: null
          type: no-auth
        body:
          data: []
          type: none
        default_value:
        - key: body
          type: string
          value: '{"readings": []}'
        - key: status_code
          type: number
          value: 200
        - key: headers
          type: object
          value: '{}'
        desc: ''
        error_strategy: default-value
        headers: ''
        method: get
        params: ''
        retry_config:
          max_retries: 3
          retry_enabled: true
          retry_interval: 100
        timeout:
          connect: 5
          read: 1
          write: 5
        title: Get Counts
        type: http-request
        url: http://127.0.0.1:8871/pollen/{{#1790589148299.town#}}
        variables: []
      id: '1790625728028'
      position:
        x: 380
        y: 240
      type: custom
    - data:
        code: "import json\n\n\ndef main(body: str) -> dict:\n    readings = json.loads(body)[\"\
          readings\"]\n    return {\"plants\": [each[\"plant\"] for each in readings\
          \ if each[\"grains\"] > 50]}\n"
        code_language: python3
        desc: ''
        outputs:
          plants:
            children: null
            type: array[string]
        title: High Counts
        type: code
        variables:
        - value_selector:
          - '1790625728028'
          - body
          variable: body
      id: '1790491150509'
      position:
        x: 680
        y: 240
      type: custom
    - data:
        desc: ''
        template: '{% if plants %}High today: {{ plants | join(", ") }}.{% else %}No
          high pollen today.{% endif %}'
        title: Brief
        type: template-transform
        variables:
        - value_selector:
          - '1790491150509'
          - plants
          variable: plants
      id: '1790732553475'
      position:
        x: 980
        y: 240
      type: custom
    - data:
        desc: ''
        outputs:
        - value_selector:
          - '1790732553475'
          - output
          variable: brief
        title: End
        type: end
      id: '1790951154001'
      position:
        x: 1280
        y: 240
      type: custom
