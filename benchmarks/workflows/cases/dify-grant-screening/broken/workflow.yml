app:
  description: ''
  mode: workflow
  name: Grant screening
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
      id: 1790589148299-source-1790100137704-target
      source: '1790589148299'
      sourceHandle: source
      target: '1790100137704'
      targetHandle: target
      type: custom
    - data:
        sourceType: llm
        targetType: if-else
      id: 1790100137704-source-1790347831273-target
      source: '1790100137704'
      sourceHandle: source
      target: '1790347831273'
      targetHandle: target
      type: custom
    - data:
        sourceType: if-else
        targetType: template-transform
      id: 1790347831273-true-1790226342881-target
      source: '1790347831273'
      sourceHandle: 'true'
      target: '1790226342881'
      targetHandle: target
      type: custom
    - data:
        sourceType: template-transform
        targetType: variable-aggregator
      id: 1790226342881-source-1790309942076-target
      source: '1790226342881'
      sourceHandle: source
      target: '1790309942076'
      targetHandle: target
      type: custom
    - data:
        sourceType: variable-aggregator
        targetType: end
      id: 1790309942076-source-1790951154001-target
      source: '1790309942076'
      sourceHandle: source
      target: '1790951154001'
      targetHandle: target
      type: custom
    - data:
        sourceType: if-else
        targetType: template-transform
      id: 1790347831273-false-1790540585098-target
      source: '1790347831273'
      sourceHandle: 'false'
      target: '1790540585098'
      targetHandle: target
      type: custom
    - data:
        sourceType: template-transform
        targetType: variable-aggregator
      id: 1790540585098-source-1790309942076-target
      source: '1790540585098'
      sourceHandle: source
      target: '1790309942076'
      targetHandle: target
      type: custom
    nodes:
    - data:
        desc: ''
        title: Start
        type: start
        variables:
        - label: application
          max_length: 500
          options: []
          required: true
          type: paragraph
          variable: application
        - label: reference
          max_length: 500
          options: []
          required: false
          type: text-input
          variable: reference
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
          name: scripted
          provider: langgenius/openai/openai
        prompt_template:
        - role: system
          text: Our grants go to non-profit sports clubs that ask for less than 1000
            euros. Is this applicant eligible? Answer yes or no.
        - role: user
          text: '{{#1790589148299.application#}}'
        title: Judge Eligibility
        type: llm
        vision:
          enabled: false
      id: '1790100137704'
      position:
        x: 380
        y: 240
      type: custom
    - data:
        cases:
        - case_id: 'true'
          conditions:
          - comparison_operator: contains
            id: c510861
            value: 'yes'
            varType: string
            variable_selector:
            - '1790100137704'
            - text
          id: 'true'
          logical_operator: and
        desc: ''
        title: Eligible?
        type: if-else
      id: '1790347831273'
      position:
        x: 680
        y: 240
      type: custom
    - data:
        desc: ''
        template: Please send us your bank details.
        title: Invite
        type: template-transform
        variables: []
      id: '1790226342881'
      position:
        x: 980
        y: 240
      type: custom
    - data:
        desc: ''
        template: We are sorry, but we cannot fund your application.
        title: Decline
        type: template-transform
        variables: []
      id: '1790540585098'
      position:
        x: 1280
        y: 240
      type: custom
    - data:
        desc: ''
        output_type: string
        title: Letter
        type: variable-aggregator
        variables:
        - - '1790226342881'
          - output
        - - '1790540585098'
          - output
      id: '1790309942076'
      position:
        x: 1580
        y: 240
      type: custom
    - data:
        desc: ''
        outputs:
        - value_selector:
          - '1790309942076'
          - output
          variable: letter
        title: End
        type: end
      id: '1790951154001'
      position:
        x: 1880
        y: 240
      type: custom
