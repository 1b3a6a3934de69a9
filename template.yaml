# payonce on AWS: `sam build`, then `sam deploy --guided`. docs/deploying.md is the guide.
# The tests in src/tests/deployment hold the tables, policies and metrics here to the code.
AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: payonce, prepaid balances that move exactly once

Parameters:
  AlarmEmail:
    Type: String
    Default: ""
    AllowedPattern: ^$|^[^@\s]+@[^@\s]+$
    ConstraintDescription: must be an e-mail address, or empty
    Description: Where alarms are mailed. Leave it empty to subscribe to the topic yourself.
  RequestsPerSecond:
    Type: Number
    Default: 100
    MinValue: 1
    Description: The steady rate above which the gateway answers 429.
  RequestBurst:
    Type: Number
    Default: 200
    MinValue: 1
    Description: How many requests the gateway lets through at once.
  LogRetentionDays:
    Type: Number
    Default: 90
    AllowedValues: [7, 14, 30, 60, 90, 180, 365, 731, 1827, 3653]
    Description: How long logs are kept. The ledger's records are kept for good.
  ConsoleMemory:
    Type: Number
    Default: 512
    MinValue: 256
    Description: In MB. CPU comes with memory, and 1024 makes charts and statements quicker. A new AWS account may allow only 512.
  SweeperMemory:
    Type: Number
    Default: 512
    MinValue: 256
    Description: In MB. 1769 is one whole core, for a sweep that makes thousands of calls a second. A new AWS account may allow only 512.
  CapacityProviderArn:
    Type: String
    Default: ""
    AllowedPattern: ^$|^arn:aws[a-z-]*:lambda:.+:capacity-provider:.+$
    ConstraintDescription: must be the ARN of a Lambda capacity provider, or empty
    Description: Serves /api on Lambda Managed Instances, for accounts that take hundreds of payments a second. They are billed while idle.

Conditions:
  HasCapacityProvider: !Not [!Equals [!Ref CapacityProviderArn, ""]]
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]

Globals:
  Function:
    Runtime: provided.al2023
    Handler: bootstrap
    Architectures: [x86_64]
    MemorySize: 256
    Environment:
      Variables:
        PAYONCE_TABLE_PREFIX: !Ref AWS::StackName

Resources:
  # The ledger. Its tables outlive the stack, unless the stack's very first deployment fails.
  # CloudFormation asks that tables with indexes be created one after another, hence DependsOn. It
  # adds only one index to a table in an update, so a release may not add more.

  AccountsTable:
    Type: AWS::DynamoDB::Table
    DependsOn: ParkedTable
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      TableName: !Sub ${AWS::StackName}-accounts
      BillingMode: PAY_PER_REQUEST
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      AttributeDefinitions:
        - {AttributeName: due, AttributeType: S}
        - {AttributeName: id, AttributeType: S}
        - {AttributeName: shard, AttributeType: "N"}
      KeySchema:
        - {AttributeName: id, KeyType: HASH}
      GlobalSecondaryIndexes:
        - IndexName: by-due
          KeySchema:
            - {AttributeName: shard, KeyType: HASH}
            - {AttributeName: due, KeyType: RANGE}
          Projection: {ProjectionType: KEYS_ONLY}

  PaymentsTable:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      TableName: !Sub ${AWS::StackName}-payments
      BillingMode: PAY_PER_REQUEST
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      AttributeDefinitions:
        - {AttributeName: account, AttributeType: S}
        - {AttributeName: due, AttributeType: S}
        - {AttributeName: id, AttributeType: S}
        - {AttributeName: parent, AttributeType: S}
        - {AttributeName: position, AttributeType: S}
        - {AttributeName: provider_id, AttributeType: S}
        - {AttributeName: reference, AttributeType: S}
        - {AttributeName: shard, AttributeType: "N"}
      KeySchema:
        - {AttributeName: id, KeyType: HASH}
      GlobalSecondaryIndexes:
        - IndexName: by-account
          KeySchema:
            - {AttributeName: account, KeyType: HASH}
            - {AttributeName: position, KeyType: RANGE}
          Projection: {ProjectionType: ALL}
        - IndexName: by-parent
          KeySchema:
            - {AttributeName: parent, KeyType: HASH}
            - {AttributeName: position, KeyType: RANGE}
          Projection: {ProjectionType: ALL}
        - IndexName: by-due
          KeySchema:
            - {AttributeName: shard, KeyType: HASH}
            - {AttributeName: due, KeyType: RANGE}
          Projection: {ProjectionType: KEYS_ONLY}
        - IndexName: by-provider-id
          KeySchema:
            - {AttributeName: provider_id, KeyType: HASH}
            - {AttributeName: position, KeyType: RANGE}
          Projection: {ProjectionType: ALL}
        - IndexName: by-reference
          KeySchema:
            - {AttributeName: reference, KeyType: HASH}
            - {AttributeName: position, KeyType: RANGE}
          Projection: {ProjectionType: ALL}

  IdempotencyTable:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      TableName: !Sub ${AWS::StackName}-idempotency
      BillingMode: PAY_PER_REQUEST
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      TimeToLiveSpecification: {AttributeName: ttl, Enabled: true}
      AttributeDefinitions:
        - {AttributeName: id, AttributeType: S}
      KeySchema:
        - {AttributeName: id, KeyType: HASH}

  ParkedTable:
    Type: AWS::DynamoDB::Table
    DependsOn: PaymentsTable
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      TableName: !Sub ${AWS::StackName}-parked
      BillingMode: PAY_PER_REQUEST
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      AttributeDefinitions:
        - {AttributeName: account, AttributeType: S}
        - {AttributeName: due, AttributeType: S}
        - {AttributeName: id, AttributeType: S}
        - {AttributeName: position, AttributeType: S}
        - {AttributeName: shard, AttributeType: "N"}
      KeySchema:
        - {AttributeName: id, KeyType: HASH}
      GlobalSecondaryIndexes:
        - IndexName: by-due
          KeySchema:
            - {AttributeName: shard, KeyType: HASH}
            - {AttributeName: due, KeyType: RANGE}
          Projection: {ProjectionType: KEYS_ONLY}
        - IndexName: by-account
          KeySchema:
            - {AttributeName: account, KeyType: HASH}
            - {AttributeName: position, KeyType: RANGE}
          Projection: {ProjectionType: KEYS_ONLY}

  EventsTable:
    Type: AWS::DynamoDB::Table
    DependsOn: AccountsTable
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      TableName: !Sub ${AWS::StackName}-events
      BillingMode: PAY_PER_REQUEST
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      StreamSpecification: {StreamViewType: KEYS_ONLY}
      AttributeDefinitions:
        - {AttributeName: account, AttributeType: S}
        - {AttributeName: due, AttributeType: S}
        - {AttributeName: id, AttributeType: S}
        - {AttributeName: position, AttributeType: S}
        - {AttributeName: shard, AttributeType: "N"}
      KeySchema:
        - {AttributeName: id, KeyType: HASH}
      GlobalSecondaryIndexes:
        - IndexName: by-account
          KeySchema:
            - {AttributeName: account, KeyType: HASH}
            - {AttributeName: position, KeyType: RANGE}
          Projection: {ProjectionType: ALL}
        - IndexName: by-time
          KeySchema:
            - {AttributeName: shard, KeyType: HASH}
            - {AttributeName: position, KeyType: RANGE}
          Projection: {ProjectionType: ALL}
        - IndexName: by-due
          KeySchema:
            - {AttributeName: shard, KeyType: HASH}
            - {AttributeName: due, KeyType: RANGE}
          Projection: {ProjectionType: KEYS_ONLY}

  SideRowsTable:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      TableName: !Sub ${AWS::StackName}-side-rows
      BillingMode: PAY_PER_REQUEST
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      AttributeDefinitions:
        - {AttributeName: id, AttributeType: S}
        - {AttributeName: sort, AttributeType: S}
      KeySchema:
        - {AttributeName: id, KeyType: HASH}
        - {AttributeName: sort, KeyType: RANGE}

  # Kept with the tables, because it says which key space each client has used.
  Settings:
    Type: AWS::SecretsManager::Secret
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Description: !Sub API keys and webhook secrets of the stack ${AWS::StackName}
      # Never edit this block: deploying a change to it would replace every key in use.
      GenerateSecretString:
        SecretStringTemplate: "{}"
        GenerateStringKey: api_key
        PasswordLength: 40
        ExcludePunctuation: true

  # The API. The function checks keys and signatures, so the gateway has no authorizer.

  Gateway:
    Type: AWS::Serverless::HttpApi
    Properties:
      DefaultRouteSettings:
        ThrottlingRateLimit: !Ref RequestsPerSecond
        ThrottlingBurstLimit: !Ref RequestBurst
      AccessLogSettings:
        DestinationArn: !GetAtt GatewayLogs.Arn
        Format: >-
          {"gateway_request_id":"$context.requestId","time":"$context.requestTime",
          "ip":"$context.identity.sourceIp","method":"$context.httpMethod",
          "path":"$context.path","status":"$context.status","ms":"$context.responseLatency",
          "error":"$context.integrationErrorMessage"}

  GatewayLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /aws/vendedlogs/${AWS::StackName}/gateway
      RetentionInDays: !Ref LogRetentionDays

  ApiFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: rust-cargolambda
      BuildProperties: {Binary: payonce-api}
    Properties:
      CodeUri: .
      # A request gives up by itself after 4 s, in time to free its key.
      Timeout: 10
      Role: !GetAtt ApiRole.Arn
      LoggingConfig: {LogGroup: !Ref ApiLogs}
      Environment:
        Variables:
          # Id is the ARN. So is Ref on AWS, but not on the emulator that CI deploys to.
          PAYONCE_SETTINGS: !GetAtt Settings.Id
      Events:
        EveryRoute:
          Type: HttpApi
          Properties: {ApiId: !Ref Gateway}

  # The same program, with many requests to a process. It is a function of its own, because one
  # cannot gain or lose a capacity provider.
  ManagedApiFunction:
    Type: AWS::Serverless::Function
    Condition: HasCapacityProvider
    Metadata:
      BuildMethod: rust-cargolambda
      BuildProperties: {Binary: payonce-api}
    Properties:
      CodeUri: .
      Timeout: 10
      # The least that Managed Instances allow. With it comes the one core that the program uses.
      MemorySize: 2048
      CapacityProviderConfig:
        Arn: !Ref CapacityProviderArn
        ExecutionEnvironmentMemoryGiBPerVCpu: 2
        PerExecutionEnvironmentMaxConcurrency: 64
      PublishToLatestPublished: true
      Role: !GetAtt ApiRole.Arn
      LoggingConfig: {LogGroup: !Ref ApiLogs}
      Environment:
        Variables:
          PAYONCE_SETTINGS: !GetAtt Settings.Id
      Events:
        ClientRoutes:
          Type: HttpApi
          Properties: {ApiId: !Ref Gateway, Path: "/api/{proxy+}", Method: ANY}

  ApiLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /payonce/${AWS::StackName}/api
      RetentionInDays: !Ref LogRetentionDays

  # IAM judges each part of a transaction as the single write of that kind.
  ApiRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}
      Policies:
        - PolicyName: api
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: ReadRows
                Effect: Allow
                Action:
                  - dynamodb:BatchGetItem
                  - dynamodb:GetItem
                Resource:
                  - !GetAtt AccountsTable.Arn
                  - !GetAtt PaymentsTable.Arn
                  - !GetAtt SideRowsTable.Arn
              - Sid: WriteRowsOnlyInTransactions
                Effect: Allow
                Action:
                  - dynamodb:ConditionCheckItem
                  - dynamodb:PutItem
                Resource:
                  - !GetAtt AccountsTable.Arn
                  - !GetAtt PaymentsTable.Arn
                  - !GetAtt SideRowsTable.Arn
                Condition:
                  ForAnyValue:StringEquals: {"dynamodb:EnclosingOperation": [TransactWriteItems]}
              - Sid: TakePlainPaymentsOnlyInTransactions
                Effect: Allow
                Action: dynamodb:UpdateItem
                Resource: !GetAtt AccountsTable.Arn
                Condition:
                  ForAnyValue:StringEquals: {"dynamodb:EnclosingOperation": [TransactWriteItems]}
              - Sid: ListAccounts
                Effect: Allow
                Action: dynamodb:Scan
                Resource: !GetAtt AccountsTable.Arn
              - Sid: ListRecords
                Effect: Allow
                Action: dynamodb:Query
                Resource:
                  - !Sub ${PaymentsTable.Arn}/index/by-account
                  - !Sub ${PaymentsTable.Arn}/index/by-parent
                  - !Sub ${PaymentsTable.Arn}/index/by-provider-id
                  - !Sub ${PaymentsTable.Arn}/index/by-reference
              - Sid: ListSpenders
                Effect: Allow
                Action: dynamodb:Query
                Resource: !GetAtt SideRowsTable.Arn
              - Sid: Claims
                Effect: Allow
                Action:
                  - dynamodb:DeleteItem
                  - dynamodb:GetItem
                  - dynamodb:PutItem
                Resource: !GetAtt IdempotencyTable.Arn
              - Sid: KeepParkedEvents
                Effect: Allow
                Action:
                  - dynamodb:DeleteItem
                  - dynamodb:GetItem
                  - dynamodb:PutItem
                  - dynamodb:Scan
                Resource: !GetAtt ParkedTable.Arn
              - Sid: ListParkedEventsOfAnAccount
                Effect: Allow
                Action: dynamodb:Query
                Resource: !Sub ${ParkedTable.Arn}/index/by-account
              - Sid: WriteEventsOnlyInTransactions
                Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt EventsTable.Arn
                Condition:
                  ForAnyValue:StringEquals: {"dynamodb:EnclosingOperation": [TransactWriteItems]}
              - Sid: ReadAndResendEvents
                Effect: Allow
                Action:
                  - dynamodb:GetItem
                  - dynamodb:UpdateItem
                Resource: !GetAtt EventsTable.Arn
              - Sid: ListEvents
                Effect: Allow
                Action: dynamodb:Query
                Resource:
                  - !Sub ${EventsTable.Arn}/index/by-account
                  - !Sub ${EventsTable.Arn}/index/by-time
              - Sid: Settings
                Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: !GetAtt Settings.Id
              - Sid: Logs
                Effect: Allow
                Action:
                  - logs:CreateLogStream
                  - logs:PutLogEvents
                Resource: !GetAtt ApiLogs.Arn

  # The console, on the same gateway. Its role cannot park an event.

  ConsoleFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: rust-cargolambda
      BuildProperties: {Binary: payonce-console}
    Properties:
      CodeUri: .
      # A page gives up by itself after 4 s. A statement may take as long as the gateway waits.
      Timeout: 29
      MemorySize: !Ref ConsoleMemory
      Role: !GetAtt ConsoleRole.Arn
      LoggingConfig: {LogGroup: !Ref ConsoleLogs}
      Environment:
        Variables:
          PAYONCE_SETTINGS: !GetAtt Settings.Id
      Events:
        Home:
          Type: HttpApi
          Properties: {ApiId: !Ref Gateway, Path: /console, Method: ANY}
        Pages:
          Type: HttpApi
          Properties: {ApiId: !Ref Gateway, Path: "/console/{proxy+}", Method: ANY}

  ConsoleLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /payonce/${AWS::StackName}/console
      RetentionInDays: !Ref LogRetentionDays

  ConsoleRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}
      Policies:
        - PolicyName: console
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: ReadRows
                Effect: Allow
                Action:
                  - dynamodb:BatchGetItem
                  - dynamodb:GetItem
                Resource:
                  - !GetAtt AccountsTable.Arn
                  - !GetAtt PaymentsTable.Arn
                  - !GetAtt SideRowsTable.Arn
              - Sid: WriteRowsOnlyInTransactions
                Effect: Allow
                Action:
                  - dynamodb:ConditionCheckItem
                  - dynamodb:PutItem
                Resource:
                  - !GetAtt AccountsTable.Arn
                  - !GetAtt PaymentsTable.Arn
                  - !GetAtt SideRowsTable.Arn
                Condition:
                  ForAnyValue:StringEquals: {"dynamodb:EnclosingOperation": [TransactWriteItems]}
              - Sid: TakePlainPaymentsOnlyInTransactions
                Effect: Allow
                Action: dynamodb:UpdateItem
                Resource: !GetAtt AccountsTable.Arn
                Condition:
                  ForAnyValue:StringEquals: {"dynamodb:EnclosingOperation": [TransactWriteItems]}
              - Sid: ListAccounts
                Effect: Allow
                Action: dynamodb:Scan
                Resource: !GetAtt AccountsTable.Arn
              - Sid: SearchRecordsByText
                Effect: Allow
                Action: dynamodb:Scan
                Resource: !GetAtt PaymentsTable.Arn
              - Sid: ListRecords
                Effect: Allow
                Action: dynamodb:Query
                Resource:
                  - !Sub ${PaymentsTable.Arn}/index/by-account
                  - !Sub ${PaymentsTable.Arn}/index/by-parent
                  - !Sub ${PaymentsTable.Arn}/index/by-provider-id
                  - !Sub ${PaymentsTable.Arn}/index/by-reference
              - Sid: ListSpenders
                Effect: Allow
                Action: dynamodb:Query
                Resource: !GetAtt SideRowsTable.Arn
              - Sid: Claims
                Effect: Allow
                Action:
                  - dynamodb:DeleteItem
                  - dynamodb:GetItem
                  - dynamodb:PutItem
                Resource: !GetAtt IdempotencyTable.Arn
              - Sid: KeepParkedEvents
                Effect: Allow
                Action:
                  - dynamodb:DeleteItem
                  - dynamodb:GetItem
                  - dynamodb:PutItem
                  - dynamodb:Scan
                Resource: !GetAtt ParkedTable.Arn
              - Sid: ListParkedEventsOfAnAccount
                Effect: Allow
                Action: dynamodb:Query
                Resource: !Sub ${ParkedTable.Arn}/index/by-account
              - Sid: WriteEventsOnlyInTransactions
                Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt EventsTable.Arn
                Condition:
                  ForAnyValue:StringEquals: {"dynamodb:EnclosingOperation": [TransactWriteItems]}
              - Sid: ReadAndResendEvents
                Effect: Allow
                Action:
                  - dynamodb:GetItem
                  - dynamodb:UpdateItem
                Resource: !GetAtt EventsTable.Arn
              - Sid: ListEvents
                Effect: Allow
                Action: dynamodb:Query
                Resource:
                  - !Sub ${EventsTable.Arn}/index/by-account
                  - !Sub ${EventsTable.Arn}/index/by-time
              - Sid: Settings
                Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: !GetAtt Settings.Id
              - Sid: Logs
                Effect: Allow
                Action:
                  - logs:CreateLogStream
                  - logs:PutLogEvents
                Resource: !GetAtt ConsoleLogs.Arn

  # The sweeper expires holds and grants, retries parked events, and sends outgoing ones. It reads
  # the settings for their destinations.

  SweeperFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: rust-cargolambda
      BuildProperties: {Binary: payonce-sweeper}
    Properties:
      CodeUri: .
      # A sweep starts no work after 55 s, and what it has started ends well within this.
      Timeout: 120
      MemorySize: !Ref SweeperMemory
      Role: !GetAtt SweeperRole.Arn
      LoggingConfig: {LogGroup: !Ref SweeperLogs}
      Environment:
        Variables:
          PAYONCE_SETTINGS: !GetAtt Settings.Id
      # The next minute's sweep is the retry.
      EventInvokeConfig: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}
      Events:
        EveryMinute:
          Type: Schedule
          Properties: {Schedule: rate(1 minute)}
        # Only a nudge, so it is never retried: the minute's sweep sends whatever this misses.
        NewEvents:
          Type: DynamoDB
          Properties:
            Stream: !GetAtt EventsTable.StreamArn
            StartingPosition: LATEST
            BatchSize: 100
            # More would let a destination that hangs use up the concurrency that payments need.
            ParallelizationFactor: 1
            MaximumRetryAttempts: 0
            MaximumRecordAgeInSeconds: 60
            FilterCriteria:
              Filters:
                - Pattern: '{"eventName": ["INSERT"]}'

  SweeperLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /payonce/${AWS::StackName}/sweeper
      RetentionInDays: !Ref LogRetentionDays

  SweeperRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}
      Policies:
        - PolicyName: sweeper
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: FindWhatIsDue
                Effect: Allow
                Action: dynamodb:Query
                Resource:
                  - !Sub ${AccountsTable.Arn}/index/by-due
                  - !Sub ${EventsTable.Arn}/index/by-due
                  - !Sub ${EventsTable.Arn}/index/by-time
                  - !Sub ${ParkedTable.Arn}/index/by-due
                  - !Sub ${PaymentsTable.Arn}/index/by-due
              - Sid: ReadRows
                Effect: Allow
                Action:
                  - dynamodb:BatchGetItem
                  - dynamodb:GetItem
                Resource:
                  - !GetAtt AccountsTable.Arn
                  - !GetAtt PaymentsTable.Arn
                  - !GetAtt SideRowsTable.Arn
              - Sid: WriteRowsOnlyInTransactions
                Effect: Allow
                Action:
                  - dynamodb:ConditionCheckItem
                  - dynamodb:PutItem
                Resource:
                  - !GetAtt AccountsTable.Arn
                  - !GetAtt PaymentsTable.Arn
                  - !GetAtt SideRowsTable.Arn
                Condition:
                  ForAnyValue:StringEquals: {"dynamodb:EnclosingOperation": [TransactWriteItems]}
              - Sid: TakePlainPaymentsOnlyInTransactions
                Effect: Allow
                Action: dynamodb:UpdateItem
                Resource: !GetAtt AccountsTable.Arn
                Condition:
                  ForAnyValue:StringEquals: {"dynamodb:EnclosingOperation": [TransactWriteItems]}
              - Sid: Claims
                Effect: Allow
                Action:
                  - dynamodb:DeleteItem
                  - dynamodb:PutItem
                Resource: !GetAtt IdempotencyTable.Arn
              - Sid: RetryParkedEvents
                Effect: Allow
                Action:
                  - dynamodb:DeleteItem
                  - dynamodb:GetItem
                  - dynamodb:PutItem
                Resource: !GetAtt ParkedTable.Arn
              - Sid: ReadWhatEarlierReleasesPosted
                Effect: Allow
                Action: dynamodb:Query
                Resource:
                  - !Sub ${PaymentsTable.Arn}/index/by-account
                  - !Sub ${PaymentsTable.Arn}/index/by-parent
              - Sid: WriteEventsOnlyInTransactions
                Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt EventsTable.Arn
                Condition:
                  ForAnyValue:StringEquals: {"dynamodb:EnclosingOperation": [TransactWriteItems]}
              - Sid: SendAndDeleteEvents
                Effect: Allow
                Action:
                  - dynamodb:DeleteItem
                  - dynamodb:GetItem
                  - dynamodb:UpdateItem
                Resource: !GetAtt EventsTable.Arn
              - Sid: FollowNewEvents
                Effect: Allow
                Action:
                  - dynamodb:DescribeStream
                  - dynamodb:GetRecords
                  - dynamodb:GetShardIterator
                Resource: !GetAtt EventsTable.StreamArn
              # IAM cannot limit this action to a resource. It shows only the streams' names.
              - Sid: ListStreams
                Effect: Allow
                Action: dynamodb:ListStreams
                Resource: '*'
              - Sid: Settings
                Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: !GetAtt Settings.Id
              - Sid: Logs
                Effect: Allow
                Action:
                  - logs:CreateLogStream
                  - logs:PutLogEvents
                Resource: !GetAtt SweeperLogs.Arn

  # Monitoring. docs/operating.md says what to do about each alarm.

  AlarmTopic:
    Type: AWS::SNS::Topic

  AlarmSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasAlarmEmail
    Properties:
      TopicArn: !Ref AlarmTopic
      Protocol: email
      Endpoint: !Ref AlarmEmail

  # Lambda counts these replies as successes, so its own Errors metric would stay silent.
  ServerErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-server-errors
      AlarmDescription: payonce answered 500 or 503. Its log line has the cause.
      AlarmActions: [!Ref AlarmTopic]
      Namespace: payonce
      MetricName: ServerErrors
      Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 60
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching

  # A function that cannot start, or is throttled, writes no metric.
  GatewayErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-gateway-errors
      AlarmDescription: Clients got a 5xx. If this fires alone, the function did not answer.
      AlarmActions: [!Ref AlarmTopic]
      Namespace: AWS/ApiGateway
      MetricName: 5xx
      Dimensions: [{Name: ApiId, Value: !Ref Gateway}]
      Statistic: Sum
      Period: 60
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching

  SlowRepliesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-slow-replies
      AlarmDescription: One request in a hundred has taken over a second, for 15 minutes.
      AlarmActions: [!Ref AlarmTopic]
      Namespace: payonce
      MetricName: Latency
      Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]
      ExtendedStatistic: p99
      Period: 300
      EvaluationPeriods: 3
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1000
      TreatMissingData: notBreaching

  SettingsErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-settings-errors
      AlarmDescription: The settings cannot be read again. New instances will not start.
      AlarmActions: [!Ref AlarmTopic]
      Namespace: payonce
      MetricName: SettingsErrors
      Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 60
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching

  SweepErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-sweep-errors
      AlarmDescription: Sweeps have met errors for 10 minutes. The sweeper's log has them.
      AlarmActions: [!Ref AlarmTopic]
      Namespace: payonce
      MetricName: SweepErrors
      Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 2
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching

  SweepStoppedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-sweep-stopped
      AlarmDescription: No sweep has ended for 15 minutes, so holds and grants are not being ended.
      AlarmActions: [!Ref AlarmTopic]
      Namespace: payonce
      MetricName: SweepDuration
      Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]
      Statistic: SampleCount
      Period: 300
      EvaluationPeriods: 3
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      TreatMissingData: breaching

  SweepBehindAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-sweep-behind
      AlarmDescription: Sweeps have run out of time with work left, for 15 minutes.
      AlarmActions: [!Ref AlarmTopic]
      Namespace: payonce
      MetricName: SweepsUnfinished
      Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 3
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching

  EventsStuckAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-events-stuck
      AlarmDescription: A provider's event has been parked for 15 minutes. See `payonce parked list`.
      AlarmActions: [!Ref AlarmTopic]
      Namespace: payonce
      MetricName: EventsStuck
      Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching

  InstructionsDeclinedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-instructions-declined
      AlarmDescription: A webhook asked for a movement that was declined, and got a 200.
      AlarmActions: [!Ref AlarmTopic]
      Namespace: payonce
      MetricName: InstructionsDeclined
      Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching

  SignatureFailuresAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-signature-failures
      AlarmDescription: Webhooks are refused for their signature. Check the source's secret.
      AlarmActions: [!Ref AlarmTopic]
      Namespace: payonce
      MetricName: SignatureFailures
      Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 900
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 3
      TreatMissingData: notBreaching

  DeliveryErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-delivery-errors
      AlarmDescription: A destination is not accepting events. See `payonce events list`.
      AlarmActions: [!Ref AlarmTopic]
      Namespace: payonce
      MetricName: DeliveryErrors
      Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 900
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 3
      TreatMissingData: notBreaching

  DeliveriesFailedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-deliveries-failed
      AlarmDescription: An event was given up. Mend its destination, and resend it.
      AlarmActions: [!Ref AlarmTopic]
      Namespace: payonce
      MetricName: DeliveriesFailed
      Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      # Dashboards are global, while a stack's name is unique only in its region.
      DashboardName: !Sub ${AWS::StackName}-${AWS::Region}
      DashboardBody: !Sub |
        {"widgets": [
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Outcomes", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
            ["payonce", "Requests", "Stack", "${AWS::StackName}"],
            ["payonce", "Succeeded", "Stack", "${AWS::StackName}"],
            ["payonce", "Declined", "Stack", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Retries by clients", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
            ["payonce", "Replays", "Stack", "${AWS::StackName}"],
            ["payonce", "InProgress", "Stack", "${AWS::StackName}"],
            ["payonce", "KeysReused", "Stack", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Errors", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
            ["payonce", "ServerErrors", "Stack", "${AWS::StackName}"],
            ["payonce", "SettingsErrors", "Stack", "${AWS::StackName}"],
            ["AWS/ApiGateway", "5xx", "ApiId", "${Gateway}"],
            ["AWS/ApiGateway", "4xx", "ApiId", "${Gateway}"],
            ["AWS/Lambda", "Errors", "FunctionName", "${ApiFunction}"],
            ["AWS/Lambda", "Throttles", "FunctionName", "${ApiFunction}"]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Latency", "region": "${AWS::Region}", "stat": "p99", "metrics": [
            ["payonce", "Latency", "Stack", "${AWS::StackName}", {"stat": "p50"}],
            ["payonce", "ConsoleLatency", "Stack", "${AWS::StackName}"],
            ["payonce", "Latency", "Stack", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Store", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
            ["payonce", "Conflicts", "Stack", "${AWS::StackName}"],
            ["payonce", "StoreErrors", "Stack", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Webhooks", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
            ["payonce", "EventsParked", "Stack", "${AWS::StackName}"],
            ["payonce", "EventsStuck", "Stack", "${AWS::StackName}"],
            ["payonce", "InstructionsDeclined", "Stack", "${AWS::StackName}"],
            ["payonce", "SignatureFailures", "Stack", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Sweeps", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
            ["payonce", "HoldsExpired", "Stack", "${AWS::StackName}"],
            ["payonce", "GrantsExpired", "Stack", "${AWS::StackName}"],
            ["payonce", "SweepErrors", "Stack", "${AWS::StackName}"],
            ["payonce", "SweepsUnfinished", "Stack", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Outgoing events", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
            ["payonce", "DeliveriesSucceeded", "Stack", "${AWS::StackName}"],
            ["payonce", "DeliveryErrors", "Stack", "${AWS::StackName}"],
            ["payonce", "DeliveriesFailed", "Stack", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Sweep time", "region": "${AWS::Region}", "stat": "Maximum", "metrics": [
            ["payonce", "NudgeDuration", "Stack", "${AWS::StackName}"],
            ["payonce", "SweepDuration", "Stack", "${AWS::StackName}"]]}}
        ]}

Outputs:
  ApiUrl:
    Description: The API's base URL
    Value: !Sub https://${Gateway}.execute-api.${AWS::Region}.${AWS::URLSuffix}
  ConsoleUrl:
    Description: Where people sign in to the console
    Value: !Sub https://${Gateway}.execute-api.${AWS::Region}.${AWS::URLSuffix}/console
  SettingsSecret:
    Description: The secret that holds the settings, with the first API key in `api_key`
    Value: !GetAtt Settings.Id
  ApiFunctionName:
    Description: The function behind the URL
    Value: !Ref ApiFunction
  ManagedApiFunctionName:
    Condition: HasCapacityProvider
    Description: The function that serves /api on Managed Instances.
    Value: !Ref ManagedApiFunction
  ConsoleFunctionName:
    Description: The function behind the console
    Value: !Ref ConsoleFunction
  SweeperFunctionName:
    Description: The function that sweeps each minute, and sends events
    Value: !Ref SweeperFunction
  AlarmTopicArn:
    Description: The topic that every alarm notifies
    Value: !Ref AlarmTopic
  DashboardName:
    Description: The CloudWatch dashboard
    Value: !Ref Dashboard
