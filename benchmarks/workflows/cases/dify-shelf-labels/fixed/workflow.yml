app:
  description: ''
  mode: workflow
  name: Shelf labels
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
      id: 1790589148299-source-1790044634699-target
      source: '1790589148299'
      sourceHandle: source
      target: '1790044634699'
      targetHandle: target
      type: custom
    - data:
        sourceType: http-request
        targetType: code
      id: 1790044634699-source-1790280316846-target
      source: '1790044634699'
      sourceHandle: source
      target: '1790280316846'
      targetHandle: target
      type: custom
    - data:
        sourceType: code
        targetType: iteration
      id: 1790280316846-source-1790491074027-target
      source: '1790280316846'
      sourceHandle: source
      target: '1790491074027'
      targetHandle: target
      type: custom
    - data:
        sourceType: iteration
        targetType: end
      id: 1790491074027-source-1790951154001-target
      source: '1790491074027'
      sourceHandle: source
      target: '1790951154001'
      targetHandle: target
      type: custom
    - data:
        isInIteration: true
        iteration_id: '1790491074027'
        sourceType: iteration-start
        targetType: template-transform
      id: 1790491074027start-source-1790656429218-target
      source: 1790491074027start
      sourceHandle: source
      target: '1790656429218'
      targetHandle: target
      type: custom
    nodes:
    - data:
        desc: ''
        title: Start
        type: start
        variables:
        - label: shelf
          max_length: 500
          options: []
          required: true
          type: text-input
          variable: shelf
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
        desc: ''
        headers: ''
        method: get
        params: ''
        retry_config:
          max_retries: 3
          retry_enabled: false
          retry_interval: 100
        timeout:
          connect: 5
          read: 10
          write: 5
        title: Get Shelf
        type: http-request
        url: http://127.0.0.1:8871/library/shelves/{{#1790589148299.shelf#}}
        variables: []
      id: '1790044634699'
      position:
        x: 380
        y: 240
      type: custom
    - data:
        code: "import json\n\n\ndef main(body: str) -> dict:\n    titles = [book[\"\
          title\"] for book in json.loads(body)[\"books\"]]\n    return {\"titles\"\
          : titles}\n"
        code_language: python3
        desc: ''
        outputs:
          titles:
            children: null
            type: array[string]
        title: List Titles
        type: code
        variables:
        - value_selector:
          - '1790044634699'
          - body
          variable: body
      id: '1790280316846'
      position:
        x: 680
        y: 240
      type: custom
    - data:
        desc: ''
        error_handle_mode: terminated
        is_parallel: false
        iterator_selector:
        - '1790280316846'
        - titles
        output_selector:
        - '1790656429218'
        - output
        output_type: array[string]
        parallel_nums: 10
        start_node_id: 1790491074027start
        title: Each Title
        type: iteration
      id: '1790491074027'
      position:
        x: 980
        y: 240
      type: custom
    - data:
        desc: ''
        isInIteration: true
        iteration_id: '1790491074027'
        title: ''
        type: iteration-start
      id: 1790491074027start
      parentId: '1790491074027'
      position:
        x: 1280
        y: 240
      type: custom-iteration-start
    - data:
        desc: ''
        isInIteration: true
        iteration_id: '1790491074027'
        template: '{{ title | upper }}'
        title: Spine Label
        type: template-transform
        variables:
        - value_selector:
          - '1790491074027'
          - item
          variable: title
      id: '1790656429218'
      parentId: '1790491074027'
      position:
        x: 1580
        y: 240
      type: custom
    - data:
        desc: ''
        outputs:
        - value_selector:
          - '1790491074027'
          - output
          variable: labels
        title: End
        type: end
      id: '1790951154001'
      position:
        x: 1880
        y: 240
      type: custom
