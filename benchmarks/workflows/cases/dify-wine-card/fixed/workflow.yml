app:
  description: ''
  mode: workflow
  name: Wine card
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
        targetType: if-else
      id: 1790589148299-source-1790115029088-target
      source: '1790589148299'
      sourceHandle: source
      target: '1790115029088'
      targetHandle: target
      type: custom
    - data:
        sourceType: if-else
        targetType: llm
      id: 1790115029088-true-1790082854638-target
      source: '1790115029088'
      sourceHandle: 'true'
      target: '1790082854638'
      targetHandle: target
      type: custom
    - data:
        sourceType: llm
        targetType: variable-aggregator
      id: 1790082854638-source-1790598384278-target
      source: '1790082854638'
      sourceHandle: source
      target: '1790598384278'
      targetHandle: target
      type: custom
    - data:
        sourceType: variable-aggregator
        targetType: template-transform
      id: 1790598384278-source-1790167892349-target
      source: '1790598384278'
      sourceHandle: source
      target: '1790167892349'
      targetHandle: target
      type: custom
    - data:
        sourceType: template-transform
        targetType: end
      id: 1790167892349-source-1790951154001-target
      source: '1790167892349'
      sourceHandle: source
      target: '1790951154001'
      targetHandle: target
      type: custom
    - data:
        sourceType: if-else
        targetType: llm
      id: 1790115029088-false-1790598661256-target
      source: '1790115029088'
      sourceHandle: 'false'
      target: '1790598661256'
      targetHandle: target
      type: custom
    - data:
        sourceType: llm
        targetType: variable-aggregator
      id: 1790598661256-source-1790598384278-target
      source: '1790598661256'
      sourceHandle: source
      target: '1790598384278'
      targetHandle: target
      type: custom
    nodes:
    - data:
        desc: ''
        title: Start
        type: start
        variables:
        - label: wine
          max_length: 500
          options: []
          required: true
          type: text-input
          variable: wine
        - label: colour
          max_length: 500
          options: []
          required: true
          type: text-input
          variable: colour
      id: '1790589148299'
      position:
        x: 80
        y: 240
      type: custom
    - data:
        cases:
        - case_id: 'true'
          conditions:
          - comparison_operator: is
            id: c913860
            value: red
            varType: string
            variable_selector:
            - '1790589148299'
            - colour
          id: 'true'
          logical_operator: and
        desc: ''
        title: Red?
        type: if-else
      id: '1790115029088'
      position:
        x: 380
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
          name: scripted
          provider: langgenius/openai/openai
        prompt_template:
        - role: system
          text: Suggest a meat dish for this wine, in one line.
        - role: user
          text: '{{#1790589148299.wine#}}'
        title: Red Note
        type: llm
        vision:
          enabled: false
      id: '1790082854638'
      position:
        x: 680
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
          name: scripted
          provider: langgenius/openai/openai
        prompt_template:
        - role: system
          text: Suggest a fish dish for this wine, in one line.
        - role: user
          text: '{{#1790589148299.wine#}}'
        title: White Note
        type: llm
        vision:
          enabled: false
      id: '1790598661256'
      position:
        x: 980
        y: 240
      type: custom
    - data:
        desc: ''
        output_type: string
        title: Either Note
        type: variable-aggregator
        variables:
        - - '1790082854638'
          - text
        - - '1790598661256'
          - text
      id: '1790598384278'
      position:
        x: 1280
        y: 240
      type: custom
    - data:
        desc: ''
        template: '{{ wine }}

          Try it with: {{ note }}'
        title: Shelf Card
        type: template-transform
        variables:
        - value_selector:
          - '1790589148299'
          - wine
          variable: wine
        - value_selector:
          - '1790598384278'
          - output
          variable: note
      id: '1790167892349'
      position:
        x: 1580
        y: 240
      type: custom
    - data:
        desc: ''
        outputs:
        - value_selector:
          - '1790167892349'
          - output
          variable: card
        title: End
        type: end
      id: '1790951154001'
      position:
        x: 1880
        y: 240
      type: custom
