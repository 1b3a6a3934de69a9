"""A payment handler on Powertools' idempotency utility, with one transaction and one log line."""

import json
import time
import uuid
from typing import Any

import boto3
from aws_lambda_powertools import Logger
from aws_lambda_powertools.utilities.idempotency import (
    DynamoDBPersistenceLayer,
    IdempotencyConfig,
    idempotent_function,
)
from aws_lambda_powertools.utilities.idempotency.exceptions import (
    IdempotencyAlreadyInProgressError,
    IdempotencyValidationError,
)
from aws_lambda_powertools.utilities.typing import LambdaContext

logger = Logger(service="payments")
dynamodb = boto3.client("dynamodb")
keys = DynamoDBPersistenceLayer(table_name="peer-idempotency", boto3_client=dynamodb)
config = IdempotencyConfig(
    event_key_jmespath="key",
    payload_validation_jmespath="[account, amount, currency]",
    raise_on_no_idempotency_key=True,
    expires_after_seconds=30 * 24 * 60 * 60,
)


def debit(request: dict[str, Any]) -> dict[str, Any]:
    payment = {**request, "id": str(uuid.uuid4()), "created_at": int(time.time())}
    item = {name: {"N" if isinstance(v, int) else "S": str(v)} for name, v in payment.items()}
    change = {
        "TableName": "peer-accounts",
        "Key": {"id": item["account"]},
        "UpdateExpression": "SET balance = balance - :amount",
        "ConditionExpression": "balance >= :amount",
        "ExpressionAttributeValues": {":amount": item["amount"]},
    }
    record = {"TableName": "peer-payments", "Item": item}
    dynamodb.transact_write_items(TransactItems=[{"Put": record}, {"Update": change}])
    return payment


debit_once = idempotent_function(
    debit, data_keyword_argument="request", persistence_store=keys, config=config
)


def handler(event: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
    config.register_lambda_context(context)
    request = {**json.loads(event["body"]), "key": event["headers"]["idempotency-key"]}
    try:
        status, body = 201, debit_once(request=request)
    except IdempotencyAlreadyInProgressError:
        status, body = 409, {"code": "request_in_progress"}
    except IdempotencyValidationError:
        status, body = 422, {"code": "idempotency_key_reused"}
    except dynamodb.exceptions.TransactionCanceledException:
        status, body = 402, {"code": "insufficient_funds"}
    logger.info("request", status=status, payment=body.get("id"))
    headers = {"content-type": "application/json"}
    return {"statusCode": status, "headers": headers, "body": json.dumps(body)}
