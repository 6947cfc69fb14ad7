app:
  description: ''
  mode: workflow
  name: Render poll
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
        targetType: loop
      id: 1790589148299-source-1790524684608-target
      source: '1790589148299'
      sourceHandle: source
      target: '1790524684608'
      targetHandle: target
      type: custom
    - data:
        sourceType: loop
        targetType: template-transform
      id: 1790524684608-source-1790280171698-target
      source: '1790524684608'
      sourceHandle: source
      target: '1790280171698'
      targetHandle: target
      type: custom
    - data:
        sourceType: template-transform
        targetType: end
      id: 1790280171698-source-1790951154001-target
      source: '1790280171698'
      sourceHandle: source
      target: '1790951154001'
      targetHandle: target
      type: custom
    - data:
        isInLoop: true
        loop_id: '1790524684608'
        sourceType: loop-start
        targetType: http-request
      id: 1790524684608start-source-1790659718738-target
      source: 1790524684608start
      sourceHandle: source
      target: '1790659718738'
      targetHandle: target
      type: custom
    - data:
        isInLoop: true
        loop_id: '1790524684608'
        sourceType: http-request
        targetType: code
      id: 1790659718738-source-1790298166767-target
      source: '1790659718738'
      sourceHandle: source
      target: '1790298166767'
      targetHandle: target
      type: custom
    - data:
        isInLoop: true
        loop_id: '1790524684608'
        sourceType: code
        targetType: assigner
      id: 1790298166767-source-1790151017450-target
      source: '1790298166767'
      sourceHandle: source
      target: '1790151017450'
      targetHandle: target
      type: custom
    nodes:
    - data:
        desc: ''
        title: Start
        type: start
        variables:
        - label: job
          max_length: 500
          options: []
          required: true
          type: text-input
          variable: job
      id: '1790589148299'
      position:
        x: 80
        y: 240
      type: custom
    - data:
        break_conditions:
        - comparison_operator: is
          id: c891191
          value: completed
          varType: string
          variable_selector:
          - '1790524684608'
          - state
        desc: ''
        error_handle_mode: terminated
        logical_operator: and
        loop_count: 5
        loop_variables:
        - id: v1
          label: state
          value: queued
          value_type: constant
          var_type: string
        start_node_id: 1790524684608start
        title: Until Rendered
        type: loop
      id: '1790524684608'
      position:
        x: 380
        y: 240
      type: custom
    - data:
        desc: ''
        isInLoop: true
        loop_id: '1790524684608'
        title: ''
        type: loop-start
      id: 1790524684608start
      parentId: '1790524684608'
      position:
        x: 680
        y: 240
      type: custom-loop-start
    - data:
        authorization:
          config: null
          type: no-auth
        body:
          data: []
          type: none
        desc: ''
        headers: ''
        isInLoop: true
        loop_id: '1790524684608'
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
        title: Ask State
        type: http-request
        url: http://127.0.0.1:8871/render/jobs/{{#1790589148299.job#}}
        variables: []
      id: '1790659718738'
      parentId: '1790524684608'
      position:
        x: 980
        y: 240
      type: custom
    - data:
        code: "import json\n\n\ndef main(body: str) -> dict:\n    return {\"state\"\
          : json.loads(body)[\"state\"]}\n"
        code_language: python3
        desc: ''
        isInLoop: true
        loop_id: '1790524684608'
        outputs:
          state:
            children: null
            type: string
        title: Read State
        type: code
        variables:
        - value_selector:
          - '1790659718738'
          - body
          variable: body
      id: '1790298166767'
      parentId: '1790524684608'
      position:
        x: 1280
        y: 240
      type: custom
    - data:
        desc: ''
        isInLoop: true
        items:
        - input_type: variable
          operation: over-write
          value:
          - '1790298166767'
          - state
          variable_selector:
          - '1790524684608'
          - state
        loop_id: '1790524684608'
        title: Keep State
        type: assigner
        version: '2'
      id: '1790151017450'
      parentId: '1790524684608'
      position:
        x: 1580
        y: 240
      type: custom
    - data:
        desc: ''
        template: The render is {{ state }}.
        title: Report
        type: template-transform
        variables:
        - value_selector:
          - '1790524684608'
          - state
          variable: state
      id: '1790280171698'
      position:
        x: 1880
        y: 240
      type: custom
    - data:
        desc: ''
        outputs:
        - value_selector:
          - '1790280171698'
          - output
          variable: report
        title: End
        type: end
      id: '1790951154001'
      position:
        x: 2180
        y: 240
      type: custom
