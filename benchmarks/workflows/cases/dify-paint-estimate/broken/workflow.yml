app:
  description: ''
  mode: workflow
  name: Paint estimate
dependencies:
- type: marketplace
  value:
    marketplace_plugin_unique_identifier: langgenius/openai:0.0.0@0000000000000000000000000000000000000000000000000000000000000000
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
        targetType: llm
      id: 1790589148299-source-1790703809168-target
      source: '1790589148299'
      sourceHandle: source
      target: '1790703809168'
      targetHandle: target
      type: custom
    - data:
        sourceType: llm
        targetType: code
      id: 1790703809168-source-1790303746644-target
      source: '1790703809168'
      sourceHandle: source
      target: '1790303746644'
      targetHandle: target
      type: custom
    - data:
        sourceType: code
        targetType: template-transform
      id: 1790303746644-source-1790863719664-target
      source: '1790303746644'
      sourceHandle: source
      target: '1790863719664'
      targetHandle: target
      type: custom
    - data:
        sourceType: template-transform
        targetType: end
      id: 1790863719664-source-1790951154001-target
      source: '1790863719664'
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
        - label: walls
          max_length: 500
          options: []
          required: true
          type: paragraph
          variable: walls
      id: '1790589148299'
      position:
        x: 80
        y: 240
      type: custom
    - data:
        context:
          enabled: false
          variable_selector: []
        desc: ''
        model:
          completion_params:
            temperature: 0.3
          mode: chat
          name: scripted-mini
          provider: langgenius/openai/openai
        prompt_template:
        - role: system
          text: Work out the total area of these walls in square metres. Show the
            sum on one line, and end it with "= TOTAL".
        - role: user
          text: '{{#1790589148299.walls#}}'
        title: Work Out Area
        type: llm
        vision:
          enabled: false
      id: '1790703809168'
      position:
        x: 380
        y: 240
      type: custom
    - data:
        code: "import math\n\n\ndef main(working: str) -> dict:\n    area = float(working.rsplit(\"\
          =\", 1)[1])\n    return {\"area\": area, \"cans\": math.ceil(area / 25)}\n"
        code_language: python3
        desc: ''
        outputs:
          area:
            children: null
            type: number
          cans:
            children: null
            type: number
        title: Count Cans
        type: code
        variables:
        - value_selector:
          - '1790703809168'
          - text
          variable: working
      id: '1790303746644'
      position:
        x: 680
        y: 240
      type: custom
    - data:
        desc: ''
        template: '{{ area }} square metres: {{ cans }} cans.'
        title: Quote
        type: template-transform
        variables:
        - value_selector:
          - '1790303746644'
          - area
          variable: area
        - value_selector:
          - '1790303746644'
          - cans
          variable: cans
      id: '1790863719664'
      position:
        x: 980
        y: 240
      type: custom
    - data:
        desc: ''
        outputs:
        - value_selector:
          - '1790863719664'
          - output
          variable: quote
        title: End
        type: end
      id: '1790951154001'
      position:
        x: 1280
        y: 240
      type: custom
