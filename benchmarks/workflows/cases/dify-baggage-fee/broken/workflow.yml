app:
  description: ''
  mode: workflow
  name: Baggage fee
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
        targetType: if-else
      id: 1790589148299-source-1790777965636-target
      source: '1790589148299'
      sourceHandle: source
      target: '1790777965636'
      targetHandle: target
      type: custom
    - data:
        sourceType: if-else
        targetType: code
      id: 1790777965636-true-1790503716940-target
      source: '1790777965636'
      sourceHandle: 'true'
      target: '1790503716940'
      targetHandle: target
      type: custom
    - data:
        sourceType: code
        targetType: http-request
      id: 1790503716940-source-1790066822907-target
      source: '1790503716940'
      sourceHandle: source
      target: '1790066822907'
      targetHandle: target
      type: custom
    - data:
        sourceType: http-request
        targetType: end
      id: 1790066822907-source-1790988226113-target
      source: '1790066822907'
      sourceHandle: source
      target: '1790988226113'
      targetHandle: target
      type: custom
    - data:
        sourceType: if-else
        targetType: template-transform
      id: 1790777965636-false-1790854242394-target
      source: '1790777965636'
      sourceHandle: 'false'
      target: '1790854242394'
      targetHandle: target
      type: custom
    - data:
        sourceType: template-transform
        targetType: end
      id: 1790854242394-source-1790978063606-target
      source: '1790854242394'
      sourceHandle: source
      target: '1790978063606'
      targetHandle: target
      type: custom
    nodes:
    - data:
        desc: ''
        title: Start
        type: start
        variables:
        - label: kg
          max_length: 500
          options: []
          required: true
          type: number
          variable: kg
      id: '1790589148299'
      position:
        x: 80
        y: 240
      type: custom
    - data:
        cases:
        - case_id: 'true'
          conditions:
          - comparison_operator: <
            id: c027784
            value: '23'
            varType: number
            variable_selector:
            - '1790589148299'
            - kg
          id: 'true'
          logical_operator: and
        desc: ''
        title: Over the Allowance?
        type: if-else
      id: '1790777965636'
      position:
        x: 380
        y: 240
      type: custom
    - data:
        code: "def main(kg: float) -> dict:\n    return {\"fee\": (kg - 23) * 12}\n"
        code_language: python3
        desc: ''
        outputs:
          fee:
            children: null
            type: number
        title: Excess Fee
        type: code
        variables:
        - value_selector:
          - '1790589148299'
          - kg
          variable: kg
      id: '1790503716940'
      position:
        x: 680
        y: 240
      type: custom
    - data:
        authorization:
          config: null
          type: no-auth
        body:
          data:
          - key: ''
            type: text
            value: '{"amount": {{#1790503716940.fee#}}}'
          type: json
        desc: ''
        headers: ''
        method: post
        params: ''
        retry_config:
          max_retries: 3
          retry_enabled: true
          retry_interval: 100
        timeout:
          connect: 5
          read: 10
          write: 5
        title: Charge Card
        type: http-request
        url: http://127.0.0.1:8871/baggage/charges
        variables: []
      id: '1790066822907'
      position:
        x: 980
        y: 240
      type: custom
    - data:
        desc: ''
        outputs:
        - value_selector:
          - '1790066822907'
          - body
          variable: receipt
        title: Charged
        type: end
      id: '1790988226113'
      position:
        x: 1280
        y: 240
      type: custom
    - data:
        desc: ''
        template: Your {{ kg }} kg bag flies free.
        title: No Fee
        type: template-transform
        variables:
        - value_selector:
          - '1790589148299'
          - kg
          variable: kg
      id: '1790854242394'
      position:
        x: 1580
        y: 240
      type: custom
    - data:
        desc: ''
        outputs:
        - value_selector:
          - '1790854242394'
          - output
          variable: message
        title: Free
        type: end
      id: '1790978063606'
      position:
        x: 1880
        y: 240
      type: custom
