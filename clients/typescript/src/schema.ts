// Generated from docs/openapi.json by `npm run generate`. Do not edit.

export interface paths {
    "/api/accounts": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List accounts, in no promised order */
        get: operations["listAccounts"];
        put?: never;
        /** Open an account; 200 if the same one exists */
        post: operations["openAccount"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/accounts/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read an account */
        get: operations["getAccount"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        /** Freeze an account, or change its other settings */
        patch: operations["amendAccount"];
        trace?: never;
    };
    "/api/accounts/{id}/allowances/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        /** Give an account credit in each period, or change how much */
        put: operations["setAllowance"];
        post?: never;
        /** End an allowance when its current period ends */
        delete: operations["removeAllowance"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/accounts/{id}/changes": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the changes to an account's settings, newest first */
        get: operations["listChanges"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/accounts/{id}/limits": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the whole account, its defaults, and its spenders by name */
        get: operations["listLimits"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/accounts/{id}/limits/{spender}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read a spender's limits, and what it has used */
        get: operations["getLimits"];
        /** Replace the limits of a spender, of a type, or of the whole account */
        put: operations["setLimits"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/accounts/{id}/totals": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Add up an account's records by day, month, kind, metadata or spender */
        get: operations["getTotals"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/adjustments": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Correct a balance, in either direction */
        post: operations["adjust"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/batches": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Settle up to 1,000 operations, each under its own key */
        post: operations["batch"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/deposits": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Add money to an account, or a grant of credit */
        post: operations["deposit"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/deposits/{id}/expire": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** End a grant now, and take what is unheld of it */
        post: operations["expire"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/events": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the outgoing events of the last 30 days, newest first */
        get: operations["listEvents"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/events/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read an outgoing event, and how far it has got */
        get: operations["getEvent"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/events/{id}/resend": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Send an event again, under the same id */
        post: operations["resendEvent"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/holds": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Reserve money */
        post: operations["hold"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/holds/{id}/capture": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Turn a hold into a debit, and free the rest */
        post: operations["capture"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/holds/{id}/extend": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Reserve more for a hold, or make it last longer */
        post: operations["extend"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/holds/{id}/release": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** End a hold without taking anything */
        post: operations["release"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/parked": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the providers' events that could not be applied */
        get: operations["listParked"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/parked/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read a parked event, with the start of its delivery */
        get: operations["getParked"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/parked/{id}/dismiss": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Close a parked event for good, and move no money */
        post: operations["dismissParked"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/parked/{id}/retry": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Post a parked event now */
        post: operations["retryParked"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/payments": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Find records by account, key, reference, provider's id or parent */
        get: operations["findPayments"];
        put?: never;
        /** Take money from an account */
        post: operations["pay"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/payments/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read a record of any kind, as it is now */
        get: operations["getPayment"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/payments/{id}/refunds": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Give back part or all of a debit, or of a negative adjustment */
        post: operations["refund"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/transfers": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Move money to another account, or split it among several */
        post: operations["transfer"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/transfers/{id}/refunds": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Take back part or all of a transfer's legs */
        post: operations["refundTransfer"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/withdrawals": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Take cash out of the ledger, such as for a payout */
        post: operations["withdraw"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/withdrawals/{id}/refunds": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Put back part or all of a withdrawal */
        post: operations["refundWithdrawal"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/health": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Check that the process is up, without calling the store */
        get: operations["health"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/openapi.json": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read this description */
        get: operations["describe"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/problems/{code}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read what a problem's code means */
        get: operations["explainProblem"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/ready": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Check that the store answers */
        get: operations["ready"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/webhooks/{source}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Receive a provider's signed event */
        post: operations["deliverWebhook"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
}
export interface webhooks {
    "balance.low": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** The balance has fallen to its threshold */
        post: operations["onBalanceLow"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "balance.recovered": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** The balance is above its threshold again */
        post: operations["onBalanceRecovered"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "grant.expired": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Credit has expired */
        post: operations["onGrantExpired"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "grant.expiring": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** A grant's `remind_at` has passed */
        post: operations["onGrantExpiring"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "hold.expired": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** The sweep has released a hold */
        post: operations["onHoldExpired"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "limit.reached": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** A limit has declined a request */
        post: operations["onLimitReached"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "provider.deposited": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** A provider's payment has been credited */
        post: operations["onProviderDeposited"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "provider.returned": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** A provider's refund or chargeback has taken money */
        post: operations["onProviderReturned"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "provider.reversed": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** A provider's refund or chargeback has been undone */
        post: operations["onProviderReversed"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    test: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** `payonce events test` ran */
        post: operations["onTest"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "top_up.due": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** The account should buy more */
        post: operations["onTopUpDue"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
}
export interface components {
    schemas: {
        Account: {
            /** @description One that has ended stays until its last period has. */
            allowances: components["schemas"]["Allowance"][];
            /**
             * Format: int64
             * @description What a payment can take: `balance` − `held` + `overdraft_limit`, less any credit that has
             *     expired, and with any renewal that is due. A cash debt beyond the overdraft does not lower what grants can pay.
             */
            available: number | bigint;
            balance: components["schemas"]["Minor"];
            /** Format: date-time */
            created_at: string;
            /** @description The client or command that opened it, or null if that is not known. */
            created_by: string | null;
            currency: components["schemas"]["Currency"];
            frozen: boolean;
            /** @description In spending order. A grant with nothing left is left out. */
            grants: components["schemas"]["Grant"][];
            /** @description The total of its open holds. */
            held: components["schemas"]["Minor"];
            id: components["schemas"]["AccountId"];
            low_balance: components["schemas"]["Minor"] | null;
            metadata: components["schemas"]["Metadata"];
            /** @description The part of a debt that a grant would pay. */
            overage: components["schemas"]["Minor"];
            overdraft_limit: components["schemas"]["Minor"];
            time_zone: components["schemas"]["TimeZone"];
            /**
             * Format: int64
             * @description Its unheld cash, which is what a withdrawal can take.
             */
            withdrawable: number | bigint;
        };
        /**
         * @description New values for an account's settings. One that is left out stays as it is.
         * @example {
         *       "description": "Approved by finance",
         *       "overdraft_limit": 1000
         *     }
         */
        AccountChanges: {
            description?: components["schemas"]["Description"] | null;
            /** @description Decline payments, holds and outgoing transfers. */
            frozen?: boolean | null;
            idempotency_key?: components["schemas"]["IdempotencyKey"] | null;
            low_balance?: components["schemas"]["Threshold"] | null;
            metadata?: components["schemas"]["AccountMetadata"] | null;
            overdraft_limit?: components["schemas"]["AmountOrZero"] | null;
            time_zone?: components["schemas"]["TimeZone"] | null;
        };
        /** @example demo */
        AccountId: string;
        /** @description A page of accounts. Only a null `next_cursor` ends the list. */
        AccountList: {
            data: components["schemas"]["Account"][];
            next_cursor: string | null;
        };
        /** @description Your own pairs of strings, of at most 512 bytes in all. */
        AccountMetadata: {
            [key: string]: string;
        };
        AdjustmentRecord: components["schemas"]["RecordBase"] & {
            account: components["schemas"]["AccountId"];
            amount: components["schemas"]["Minor"];
            currency: components["schemas"]["Currency"];
            /** @enum {string} */
            kind: "adjustment";
            parent: components["schemas"]["PaymentId"] | null;
            /** @enum {string} */
            status: "succeeded" | "declined";
        } & {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            kind: "adjustment";
        };
        /** @description Gives a grant in each period. */
        Allowance: components["schemas"]["AllowanceTerms"] & {
            name: components["schemas"]["AllowanceName"];
            /**
             * Format: date-time
             * @description When its next period begins. Null if none will.
             */
            renews_at: string | null;
        };
        /** @example plan */
        AllowanceName: string;
        /** @description As they were last set. The current period may have begun on others. */
        AllowanceTerms: {
            amount: components["schemas"]["Minor"];
            every: components["schemas"]["Every"];
            /** @description Of each period. */
            price?: components["schemas"]["Price"];
            priority: components["schemas"]["GrantPriority"];
            rollover: components["schemas"]["Minor"];
            /** Format: date-time */
            starts_at: string;
            /**
             * Format: date-time
             * @description No period begins at or after this. Removing the allowance sets it.
             */
            until: string | null;
        };
        /**
         * @description Minor units: 1250 is 12.50 USD. A decimal point or an exponent is refused.
         * @example 1250
         */
        Amount: number | string | (number | bigint);
        /** @description Minor units. It may be 0. */
        AmountOrZero: number | string | (number | bigint);
        BalanceLowData: {
            account: components["schemas"]["AccountId"];
            /**
             * Format: int64
             * @description On `balance.*`: the balance just after `payment`.
             */
            balance: number | bigint;
            currency: components["schemas"]["Currency"];
            /** @description On `balance.*` and `top_up.due`: the threshold. */
            low_balance: components["schemas"]["Minor"];
            payment: components["schemas"]["Movement"];
            /**
             * Format: int64
             * @description On `balance.*`: it rises with each record on the account, so the highest is the latest.
             */
            sequence: number | bigint;
        };
        /** @description The balance has fallen to its threshold. */
        BalanceLowEvent: {
            data: components["schemas"]["BalanceLowData"];
            /**
             * Format: date-time
             * @description When it happened.
             */
            timestamp: string;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            type: "balance.low";
        };
        BalanceRecoveredData: {
            account: components["schemas"]["AccountId"];
            /**
             * Format: int64
             * @description On `balance.*`: the balance just after `payment`.
             */
            balance: number | bigint;
            currency: components["schemas"]["Currency"];
            /** @description On `balance.*` and `top_up.due`: the threshold. */
            low_balance: components["schemas"]["Minor"];
            payment: components["schemas"]["Movement"];
            /**
             * Format: int64
             * @description On `balance.*`: it rises with each record on the account, so the highest is the latest.
             */
            sequence: number | bigint;
        };
        /** @description The balance is above its threshold again. */
        BalanceRecoveredEvent: {
            data: components["schemas"]["BalanceRecoveredData"];
            /**
             * Format: date-time
             * @description When it happened.
             */
            timestamp: string;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            type: "balance.recovered";
        };
        BatchResults: {
            /** @description One for each operation, in order. */
            results: {
                body: components["schemas"]["Movement"] | components["schemas"]["Problem"];
                replayed: boolean;
                /**
                 * Format: int64
                 * @description What its own route would have answered.
                 */
                status: number;
            }[];
        };
        /** @description One change to an account's settings. */
        Change: {
            account: components["schemas"]["AccountId"];
            /** @description A setting that kept its value is left out. */
            changes: {
                /** @description Null stands for no allowance of that name. */
                allowance?: {
                    name: components["schemas"]["AllowanceName"];
                    new: components["schemas"]["AllowanceTerms"] | null;
                    old: components["schemas"]["AllowanceTerms"] | null;
                };
                frozen?: {
                    new: boolean;
                    old: boolean;
                };
                /** @description Its own limits, by window. A window without one is left out. */
                limits?: {
                    new: {
                        [key: string]: components["schemas"]["Minor"];
                    };
                    old: {
                        [key: string]: components["schemas"]["Minor"];
                    };
                    spender: components["schemas"]["Spender"];
                };
                /** @description Null stands for no threshold. */
                low_balance?: {
                    new: components["schemas"]["Minor"] | null;
                    old: components["schemas"]["Minor"] | null;
                };
                metadata?: {
                    /** @description Those that were added, changed or removed. Their values may be personal, and are not kept. */
                    keys: string[];
                };
                overdraft_limit?: {
                    new: components["schemas"]["Minor"];
                    old: components["schemas"]["Minor"];
                };
                time_zone?: {
                    new: components["schemas"]["TimeZone"];
                    old: components["schemas"]["TimeZone"];
                };
            };
            /** Format: date-time */
            created_at: string;
            /** @description The client that asked for it. */
            created_by: string;
            description: string | null;
            id: components["schemas"]["PaymentId"];
            request_id: string;
        };
        /** @description A page of changes. Only a null `next_cursor` ends the list. */
        ChangeList: {
            data: components["schemas"]["Change"][];
            next_cursor: string | null;
        };
        ChargebackRecord: components["schemas"]["RecordBase"] & {
            account: components["schemas"]["AccountId"];
            amount: components["schemas"]["Minor"];
            /**
             * @description On a deposit: the total of its expirations. On a provider's refund, chargeback or reversal:
             *     what it did not move because that had expired, if anything.
             */
            amount_expired?: components["schemas"]["Minor"];
            /**
             * @description On a provider's deposit: what it gives later, a period at a time. On its refund, chargeback or
             *     reversal: what that takes off those periods, or gives back to them.
             */
            amount_scheduled?: components["schemas"]["Minor"];
            currency: components["schemas"]["Currency"];
            /** @enum {string} */
            kind: "chargeback";
            parent: components["schemas"]["PaymentId"] | null;
            /** @enum {string} */
            status: "succeeded" | "declined";
        } & {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            kind: "chargeback";
        };
        /**
         * @description An ISO 4217 code that has a minor unit, or CODE/SCALE for a finer or custom unit.
         * @example USD
         * @example USD/6
         * @example CREDIT/0
         */
        Currency: string;
        DebitRecord: components["schemas"]["RecordBase"] & {
            account: components["schemas"]["AccountId"];
            amount: components["schemas"]["Minor"];
            currency: components["schemas"]["Currency"];
            /** @enum {string} */
            kind: "debit";
            parent: components["schemas"]["PaymentId"] | null;
            /** @enum {string} */
            status: "succeeded" | "declined";
        } & {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            kind: "debit";
        };
        /** @description More values may be added. */
        DeclineCode: components["schemas"]["KnownDeclineCode"] | (string & {});
        Delivery: {
            /** Format: int32 */
            attempts: number;
            /** @description Its name in the settings. */
            destination: string;
            /** @description Why the last try failed. Null once one has succeeded. */
            last_error: string | null;
            status: components["schemas"]["DeliveryStatus"];
        };
        /** @description More values may be added. */
        DeliveryStatus: components["schemas"]["KnownDeliveryStatus"] | (string & {});
        DepositRecord: components["schemas"]["RecordBase"] & {
            account: components["schemas"]["AccountId"];
            amount: components["schemas"]["Minor"];
            /**
             * @description On a deposit: the total of its expirations. On a provider's refund, chargeback or reversal:
             *     what it did not move because that had expired, if anything.
             */
            amount_expired: components["schemas"]["Minor"];
            /**
             * @description On a provider's deposit: what it gives later, a period at a time. On its refund, chargeback or
             *     reversal: what that takes off those periods, or gives back to them.
             */
            amount_scheduled?: components["schemas"]["Minor"];
            currency: components["schemas"]["Currency"];
            /** @description On a deposit that is a grant. */
            grant?: components["schemas"]["GrantRules"];
            /** @enum {string} */
            kind: "deposit";
            parent: components["schemas"]["PaymentId"] | null;
            /** @description On a deposit that has one: the caller's, its allowance's, or its part of a provider's payment. */
            price?: components["schemas"]["Price"];
            /** @enum {string} */
            status: "succeeded" | "declined";
        } & {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            kind: "deposit";
        };
        Description: string;
        /** @description An event's body, with its id and how far it has got. */
        Event: components["schemas"]["ListedBalanceLowEvent"] | components["schemas"]["ListedBalanceRecoveredEvent"] | components["schemas"]["ListedGrantExpiringEvent"] | components["schemas"]["ListedGrantExpiredEvent"] | components["schemas"]["ListedHoldExpiredEvent"] | components["schemas"]["ListedLimitReachedEvent"] | components["schemas"]["ListedProviderDepositedEvent"] | components["schemas"]["ListedProviderReturnedEvent"] | components["schemas"]["ListedProviderReversedEvent"] | components["schemas"]["ListedTopUpDueEvent"];
        /** @description What is posted to a destination. More types may be added. */
        EventBody: components["schemas"]["BalanceLowEvent"] | components["schemas"]["BalanceRecoveredEvent"] | components["schemas"]["GrantExpiringEvent"] | components["schemas"]["GrantExpiredEvent"] | components["schemas"]["HoldExpiredEvent"] | components["schemas"]["LimitReachedEvent"] | components["schemas"]["ProviderDepositedEvent"] | components["schemas"]["ProviderReturnedEvent"] | components["schemas"]["ProviderReversedEvent"] | components["schemas"]["TopUpDueEvent"] | components["schemas"]["TestEvent"];
        /** @example msg_5d1c0e7a9b3f48c2a6e4d8f01b7c3a95 */
        EventId: string;
        /** @description A page of events. Only a null `next_cursor` ends the list. */
        EventList: {
            data: components["schemas"]["Event"][];
            next_cursor: string | null;
        };
        /** @description What the API adds to an event's body. */
        EventProgress: {
            /** @description One for each destination. Empty until a sender has chosen those, and if there are none. */
            deliveries: components["schemas"]["Delivery"][];
            id: components["schemas"]["EventId"];
        };
        /** @description More values may be added. */
        EventType: components["schemas"]["KnownEventType"] | (string & {});
        /** @enum {string} */
        Every: "day" | "week" | "month" | "year";
        ExpirationRecord: components["schemas"]["RecordBase"] & {
            account: components["schemas"]["AccountId"];
            amount: components["schemas"]["Minor"];
            currency: components["schemas"]["Currency"];
            /** @enum {string} */
            kind: "expiration";
            parent: components["schemas"]["PaymentId"];
            /** @enum {string} */
            status: "succeeded" | "declined";
        } & {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            kind: "expiration";
        };
        /** @description What a problem's code means. */
        Explanation: {
            code: components["schemas"]["ProblemCode"];
            meaning: string;
            /** @description Whether to send the request again, and under which idempotency key. */
            retry: string;
            /**
             * Format: int32
             * @description Of the replies that have this code.
             */
            status: number;
        };
        /** @description Credit that is spent before cash. Its sums are parts of its account's. */
        Grant: {
            /** Format: int64 */
            balance: number | bigint;
            /**
             * Format: date-time
             * @description Null if it never expires. For a grant that was ended early, when that was. For an
             *     allowance's, when it is next cut to the rollover.
             */
            expires_at: string | null;
            held: components["schemas"]["Minor"];
            /** @description The id of its deposit. */
            id: components["schemas"]["PaymentId"];
            label: components["schemas"]["GrantLabel"] | null;
            priority: components["schemas"]["GrantPriority"];
        };
        /** @description The part of a record's `balance_change` and `held_change` that falls on one grant. */
        GrantChange: {
            balance_change: components["schemas"]["Minor"];
            held_change: components["schemas"]["Minor"];
            id: components["schemas"]["PaymentId"];
        };
        GrantExpiredData: {
            account: components["schemas"]["AccountId"];
            currency: components["schemas"]["Currency"];
            payment: components["schemas"]["ExpirationRecord"];
        };
        /** @description Credit has expired. */
        GrantExpiredEvent: {
            data: components["schemas"]["GrantExpiredData"];
            /**
             * Format: date-time
             * @description When it happened.
             */
            timestamp: string;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            type: "grant.expired";
        };
        GrantExpiringData: {
            account: components["schemas"]["AccountId"];
            currency: components["schemas"]["Currency"];
            /** @description On `grant.expiring`. */
            grant: components["schemas"]["Grant"];
        };
        /** @description A grant's `remind_at` has passed. */
        GrantExpiringEvent: {
            data: components["schemas"]["GrantExpiringData"];
            /**
             * Format: date-time
             * @description When it happened.
             */
            timestamp: string;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            type: "grant.expiring";
        };
        /** @example promo */
        GrantLabel: string;
        /**
         * Format: int64
         * @description The grant with the lowest is spent first.
         */
        GrantPriority: number;
        /** @description What makes a deposit a grant. */
        GrantRules: {
            /**
             * Format: date-time
             * @description When it expired or was ended, once it has an expiration.
             */
            expired_at: string | null;
            /**
             * Format: date-time
             * @description As it was granted. Null if it never expires.
             */
            expires_at: string | null;
            label: components["schemas"]["GrantLabel"] | null;
            priority: components["schemas"]["GrantPriority"];
            /** Format: date-time */
            remind_at: string | null;
        };
        Health: {
            /** @example ok */
            status: string;
        };
        HoldExpiredData: {
            account: components["schemas"]["AccountId"];
            currency: components["schemas"]["Currency"];
            payment: components["schemas"]["ReleaseRecord"];
        };
        /** @description The sweep has released a hold. */
        HoldExpiredEvent: {
            data: components["schemas"]["HoldExpiredData"];
            /**
             * Format: date-time
             * @description When it happened.
             */
            timestamp: string;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            type: "hold.expired";
        };
        HoldExtensionRecord: components["schemas"]["RecordBase"] & {
            account: components["schemas"]["AccountId"];
            amount: components["schemas"]["Minor"];
            currency: components["schemas"]["Currency"];
            /**
             * Format: date-time
             * @description On a hold: when it expires, with its extensions. On an extension: that time just after it,
             *     or if it is declined, the one that it asked for.
             */
            expires_at?: string;
            /** @enum {string} */
            kind: "hold_extension";
            parent: components["schemas"]["PaymentId"];
            /** @enum {string} */
            status: "succeeded" | "declined";
        } & {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            kind: "hold_extension";
        };
        HoldRecord: components["schemas"]["RecordBase"] & {
            account: components["schemas"]["AccountId"];
            amount: components["schemas"]["Minor"];
            /** @description On a hold: what it reserves now, which is 0 once it has ended. */
            amount_held: components["schemas"]["Minor"];
            /** @description On a hold: whether it is escrow. */
            cash_only: boolean;
            currency: components["schemas"]["Currency"];
            /**
             * Format: date-time
             * @description On a hold: when it expires, with its extensions. On an extension: that time just after it,
             *     or if it is declined, the one that it asked for.
             */
            expires_at: string;
            /** @enum {string} */
            kind: "hold";
            parent: components["schemas"]["PaymentId"] | null;
            /** @enum {string} */
            status: "held" | "captured" | "released" | "expired" | "declined";
        } & {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            kind: "hold";
        };
        /**
         * @description Unique to one operation. Printable ASCII, with no comma and no outer spaces or quotes.
         * @example order-1042
         */
        IdempotencyKey: string;
        /** Format: date-time */
        Instant: string;
        /** @description More values may be added. */
        Kind: components["schemas"]["KnownKind"] | (string & {});
        /** @enum {string} */
        KnownDeclineCode: "insufficient_funds" | "account_frozen" | "balance_limit" | "refund_exceeds_payment" | "not_refundable" | "hold_not_open" | "capture_exceeds_hold" | "grant_limit" | "grant_not_open" | "limit_exceeded";
        /** @enum {string} */
        KnownDeliveryStatus: "pending" | "delivered" | "failed";
        /** @enum {string} */
        KnownEventType: "balance.low" | "balance.recovered" | "grant.expiring" | "grant.expired" | "hold.expired" | "limit.reached" | "provider.deposited" | "provider.returned" | "provider.reversed" | "top_up.due";
        /** @enum {string} */
        KnownKind: "debit" | "deposit" | "refund" | "hold" | "release" | "transfer_out" | "transfer_in" | "adjustment" | "opening" | "provider_refund" | "chargeback" | "reversal" | "expiration" | "transfer_refund_in" | "transfer_refund_out" | "hold_extension" | "withdrawal" | "withdrawal_refund";
        /** @enum {string} */
        KnownProblemCode: "idempotency_key_missing" | "idempotency_key_invalid" | "invalid_request" | "currency_mismatch" | "unauthorized" | "invalid_signature" | "forbidden" | "account_not_found" | "not_found" | "method_not_allowed" | "account_exists" | "request_in_progress" | "too_large" | "idempotency_key_reused" | "internal" | "unavailable" | "insufficient_funds" | "account_frozen" | "balance_limit" | "refund_exceeds_payment" | "not_refundable" | "hold_not_open" | "capture_exceeds_hold" | "grant_limit" | "grant_not_open" | "limit_exceeded";
        /** @enum {string} */
        KnownStatus: "succeeded" | "declined" | "held" | "captured" | "released" | "expired" | "void";
        /** @description One payee's part of a transfer or of its refund. */
        Leg: {
            account: components["schemas"]["AccountId"];
            amount: components["schemas"]["Minor"];
            id: components["schemas"]["PaymentId"] | null;
        };
        LimitReachedData: {
            account: components["schemas"]["AccountId"];
            currency: components["schemas"]["Currency"];
            /** @description On `limit.reached`. */
            limit: components["schemas"]["ReachedLimit"];
            payment: components["schemas"]["Movement"];
        };
        /** @description A limit has declined a request. */
        LimitReachedEvent: {
            data: components["schemas"]["LimitReachedData"];
            /**
             * Format: date-time
             * @description When it happened.
             */
            timestamp: string;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            type: "limit.reached";
        };
        LimitWindow: {
            limit: components["schemas"]["Minor"] | null;
            remaining: components["schemas"]["Minor"] | null;
            /**
             * Format: date-time
             * @description Null for `total`.
             */
            resets_at: string | null;
            /**
             * Format: int64
             * @description What was paid in this window, less refunds of those payments.
             */
            spent: number | bigint;
        };
        /** @description A spender's limits, and what it has used. */
        Limits: {
            day: components["schemas"]["LimitWindow"];
            /** @description In its open holds, which count in every window. */
            held: components["schemas"]["Minor"];
            month: components["schemas"]["LimitWindow"];
            spender: components["schemas"]["Spender"];
            total: components["schemas"]["LimitWindow"];
            /** @description It has no limits of its own, and these are its type's. */
            uses_default: boolean;
            week: components["schemas"]["LimitWindow"];
        };
        /** @description A page of spenders. Only a null `next_cursor` ends the list. */
        LimitsList: {
            data: components["schemas"]["Limits"][];
            next_cursor: string | null;
        };
        ListedBalanceLowEvent: components["schemas"]["BalanceLowEvent"] & components["schemas"]["EventProgress"] & {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            type: "balance.low";
        };
        ListedBalanceRecoveredEvent: components["schemas"]["BalanceRecoveredEvent"] & components["schemas"]["EventProgress"] & {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            type: "balance.recovered";
        };
        ListedGrantExpiredEvent: components["schemas"]["GrantExpiredEvent"] & components["schemas"]["EventProgress"] & {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            type: "grant.expired";
        };
        ListedGrantExpiringEvent: components["schemas"]["GrantExpiringEvent"] & components["schemas"]["EventProgress"] & {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            type: "grant.expiring";
        };
        ListedHoldExpiredEvent: components["schemas"]["HoldExpiredEvent"] & components["schemas"]["EventProgress"] & {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            type: "hold.expired";
        };
        ListedLimitReachedEvent: components["schemas"]["LimitReachedEvent"] & components["schemas"]["EventProgress"] & {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            type: "limit.reached";
        };
        ListedProviderDepositedEvent: components["schemas"]["ProviderDepositedEvent"] & components["schemas"]["EventProgress"] & {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            type: "provider.deposited";
        };
        ListedProviderReturnedEvent: components["schemas"]["ProviderReturnedEvent"] & components["schemas"]["EventProgress"] & {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            type: "provider.returned";
        };
        ListedProviderReversedEvent: components["schemas"]["ProviderReversedEvent"] & components["schemas"]["EventProgress"] & {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            type: "provider.reversed";
        };
        ListedTopUpDueEvent: components["schemas"]["TopUpDueEvent"] & components["schemas"]["EventProgress"] & {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            type: "top_up.due";
        };
        /** @description Your own pairs of strings. A request may give 20, and a capture or a refund also gets its parent's. */
        Metadata: {
            [key: string]: string;
        };
        /**
         * Format: int64
         * @description Minor units.
         */
        Minor: number;
        /** @description One movement on one account, or a decline. More kinds may be added. */
        Movement: components["schemas"]["DebitRecord"] | components["schemas"]["DepositRecord"] | components["schemas"]["RefundRecord"] | components["schemas"]["HoldRecord"] | components["schemas"]["ReleaseRecord"] | components["schemas"]["TransferOutRecord"] | components["schemas"]["TransferInRecord"] | components["schemas"]["AdjustmentRecord"] | components["schemas"]["OpeningRecord"] | components["schemas"]["ProviderRefundRecord"] | components["schemas"]["ChargebackRecord"] | components["schemas"]["ReversalRecord"] | components["schemas"]["ExpirationRecord"] | components["schemas"]["TransferRefundInRecord"] | components["schemas"]["TransferRefundOutRecord"] | components["schemas"]["HoldExtensionRecord"] | components["schemas"]["WithdrawalRecord"] | components["schemas"]["WithdrawalRefundRecord"];
        /**
         * @example {
         *       "currency": "USD",
         *       "id": "alice"
         *     }
         */
        NewAccount: {
            currency: components["schemas"]["Currency"];
            id: components["schemas"]["AccountId"];
            low_balance?: components["schemas"]["Threshold"] | null;
            metadata?: components["schemas"]["AccountMetadata"] | null;
            overdraft_limit?: components["schemas"]["AmountOrZero"] | null;
            time_zone?: components["schemas"]["TimeZone"] | null;
        };
        /**
         * @example {
         *       "account": "demo",
         *       "amount": -70,
         *       "currency": "USD",
         *       "description": "Fee"
         *     }
         */
        NewAdjustment: {
            account: components["schemas"]["AccountId"];
            amount: components["schemas"]["SignedAmount"];
            currency: components["schemas"]["Currency"];
            description: string;
            idempotency_key?: components["schemas"]["IdempotencyKey"] | null;
            metadata?: components["schemas"]["Metadata"] | null;
            reference?: components["schemas"]["Reference"] | null;
        };
        /**
         * @description Gives a grant in each period. More of `amount` is given at once, and any other change starts
         *     with the next period.
         * @example {
         *       "amount": 1000,
         *       "every": "month",
         *       "rollover": 500
         *     }
         */
        NewAllowance: {
            amount: components["schemas"]["Amount"];
            description?: components["schemas"]["Description"] | null;
            every: components["schemas"]["Every"];
            idempotency_key?: components["schemas"]["IdempotencyKey"] | null;
            price?: components["schemas"]["NewPrice"] | null;
            /** @default 50 */
            priority?: components["schemas"]["GrantPriority"] | null;
            rollover?: components["schemas"]["AmountOrZero"] | null;
            starts_at?: components["schemas"]["Instant"] | null;
            until?: components["schemas"]["Instant"] | null;
        };
        /**
         * @example {
         *       "operations": [
         *         {
         *           "account": "demo",
         *           "amount": 12,
         *           "currency": "USD",
         *           "idempotency_key": "call-1",
         *           "type": "payment"
         *         }
         *       ]
         *     }
         */
        NewBatch: {
            operations: ({
                account: components["schemas"]["AccountId"];
                amount: components["schemas"]["Amount"];
                currency: components["schemas"]["Currency"];
                description?: components["schemas"]["Description"] | null;
                idempotency_key: components["schemas"]["IdempotencyKey"];
                metadata?: components["schemas"]["Metadata"] | null;
                /**
                 * @description The cost is incurred, so this skips the checks of funds and limits. Needs the permission
                 *     `overdraw`.
                 * @default false
                 */
                overdraw?: boolean | null;
                reference?: components["schemas"]["Reference"] | null;
                spenders?: components["schemas"]["Spenders"] | null;
                /** @enum {string} */
                type: "payment";
            } | {
                account: components["schemas"]["AccountId"];
                amount: components["schemas"]["Amount"];
                currency: components["schemas"]["Currency"];
                description?: components["schemas"]["Description"] | null;
                grant?: components["schemas"]["NewGrant"] | null;
                idempotency_key: components["schemas"]["IdempotencyKey"];
                metadata?: components["schemas"]["Metadata"] | null;
                price?: components["schemas"]["NewPrice"] | null;
                reference?: components["schemas"]["Reference"] | null;
                /** @enum {string} */
                type: "deposit";
            } | {
                account: components["schemas"]["AccountId"];
                amount: components["schemas"]["Amount"];
                /**
                 * @description Makes it escrow: it reserves no grant, and is captured into `legs`. Needs the permission
                 *     `transfer`.
                 * @default false
                 */
                cash_only?: boolean | null;
                currency: components["schemas"]["Currency"];
                description?: components["schemas"]["Description"] | null;
                /**
                 * @description Seconds until the hold expires.
                 * @default 604800
                 */
                expires_in?: number | null;
                idempotency_key: components["schemas"]["IdempotencyKey"];
                metadata?: components["schemas"]["Metadata"] | null;
                reference?: components["schemas"]["Reference"] | null;
                spenders?: components["schemas"]["Spenders"] | null;
                /** @enum {string} */
                type: "hold";
            } | {
                amount?: components["schemas"]["Amount"] | null;
                description?: components["schemas"]["Description"] | null;
                /**
                 * @description Seconds from now. It never shortens the hold, and stops 30 days past the expiry of any
                 *     grant that the hold has reserved.
                 */
                expires_in?: number | null;
                hold: components["schemas"]["PaymentId"];
                idempotency_key: components["schemas"]["IdempotencyKey"];
                metadata?: components["schemas"]["Metadata"] | null;
                reference?: components["schemas"]["Reference"] | null;
                /** @enum {string} */
                type: "extend";
            } | {
                amount?: components["schemas"]["AmountOrZero"] | null;
                description?: components["schemas"]["Description"] | null;
                /**
                 * @description If false, the rest stays held.
                 * @default true
                 */
                final?: boolean | null;
                hold: components["schemas"]["PaymentId"];
                idempotency_key: components["schemas"]["IdempotencyKey"];
                /** @description In place of `amount`, for a `cash_only` hold and no other. Needs the permission `transfer`. */
                legs?: components["schemas"]["NewLeg"][] | null;
                metadata?: components["schemas"]["Metadata"] | null;
                /**
                 * @description The cost is incurred, so a final capture may exceed the hold. Needs the permission
                 *     `overdraw`.
                 * @default false
                 */
                overdraw?: boolean | null;
                reference?: components["schemas"]["Reference"] | null;
                /** @enum {string} */
                type: "capture";
            } | {
                description?: components["schemas"]["Description"] | null;
                hold: components["schemas"]["PaymentId"];
                idempotency_key: components["schemas"]["IdempotencyKey"];
                metadata?: components["schemas"]["Metadata"] | null;
                reference?: components["schemas"]["Reference"] | null;
                /** @enum {string} */
                type: "release";
            } | {
                amount?: components["schemas"]["Amount"] | null;
                description?: components["schemas"]["Description"] | null;
                idempotency_key: components["schemas"]["IdempotencyKey"];
                metadata?: components["schemas"]["Metadata"] | null;
                payment: components["schemas"]["PaymentId"];
                reference?: components["schemas"]["Reference"] | null;
                /** @enum {string} */
                type: "refund";
            } | {
                amount?: components["schemas"]["Amount"] | null;
                description?: components["schemas"]["Description"] | null;
                idempotency_key: components["schemas"]["IdempotencyKey"];
                legs?: components["schemas"]["RefundedLeg"][] | null;
                metadata?: components["schemas"]["Metadata"] | null;
                /**
                 * @description The cost is incurred, so this skips the funds check of each payee. Needs the permission `overdraw`.
                 * @default false
                 */
                overdraw?: boolean | null;
                reference?: components["schemas"]["Reference"] | null;
                transfer: components["schemas"]["PaymentId"];
                /** @enum {string} */
                type: "refund";
            } | {
                amount?: components["schemas"]["Amount"] | null;
                currency: components["schemas"]["Currency"];
                description?: components["schemas"]["Description"] | null;
                from: components["schemas"]["AccountId"];
                idempotency_key: components["schemas"]["IdempotencyKey"];
                legs?: components["schemas"]["NewLeg"][] | null;
                metadata?: components["schemas"]["Metadata"] | null;
                /**
                 * @description The cost is incurred, so this skips the funds check. Needs the permission `overdraw`.
                 * @default false
                 */
                overdraw?: boolean | null;
                reference?: components["schemas"]["Reference"] | null;
                to?: components["schemas"]["AccountId"] | null;
                /** @enum {string} */
                type: "transfer";
            } | {
                account: components["schemas"]["AccountId"];
                amount: components["schemas"]["Amount"];
                currency: components["schemas"]["Currency"];
                description?: components["schemas"]["Description"] | null;
                idempotency_key: components["schemas"]["IdempotencyKey"];
                metadata?: components["schemas"]["Metadata"] | null;
                reference?: components["schemas"]["Reference"] | null;
                /** @enum {string} */
                type: "withdrawal";
            } | {
                amount?: components["schemas"]["Amount"] | null;
                description?: components["schemas"]["Description"] | null;
                idempotency_key: components["schemas"]["IdempotencyKey"];
                metadata?: components["schemas"]["Metadata"] | null;
                reference?: components["schemas"]["Reference"] | null;
                /** @enum {string} */
                type: "refund" | "withdrawal_refund";
                withdrawal: components["schemas"]["PaymentId"];
            })[];
        };
        /**
         * @description Without `description`, the hold's. Its `metadata` is merged over the hold's. On a frozen
         *     account, more than the hold is declined with `account_frozen`, and so are `legs`.
         * @example {
         *       "amount": 250
         *     }
         */
        NewCapture: {
            amount?: components["schemas"]["AmountOrZero"] | null;
            description?: components["schemas"]["Description"] | null;
            /**
             * @description If false, the rest stays held.
             * @default true
             */
            final?: boolean | null;
            idempotency_key?: components["schemas"]["IdempotencyKey"] | null;
            /** @description In place of `amount`, for a `cash_only` hold and no other. Needs the permission `transfer`. */
            legs?: components["schemas"]["NewLeg"][] | null;
            metadata?: components["schemas"]["Metadata"] | null;
            /**
             * @description The cost is incurred, so a final capture may exceed the hold. Needs the permission
             *     `overdraw`.
             * @default false
             */
            overdraw?: boolean | null;
            reference?: components["schemas"]["Reference"] | null;
        };
        /**
         * @example {
         *       "account": "demo",
         *       "amount": 5000,
         *       "currency": "USD"
         *     }
         */
        NewDeposit: {
            account: components["schemas"]["AccountId"];
            amount: components["schemas"]["Amount"];
            currency: components["schemas"]["Currency"];
            description?: components["schemas"]["Description"] | null;
            grant?: components["schemas"]["NewGrant"] | null;
            idempotency_key?: components["schemas"]["IdempotencyKey"] | null;
            metadata?: components["schemas"]["Metadata"] | null;
            price?: components["schemas"]["NewPrice"] | null;
            reference?: components["schemas"]["Reference"] | null;
        };
        /** @example {} */
        NewExpiration: {
            description?: components["schemas"]["Description"] | null;
            idempotency_key?: components["schemas"]["IdempotencyKey"] | null;
            metadata?: components["schemas"]["Metadata"] | null;
            reference?: components["schemas"]["Reference"] | null;
        };
        /**
         * @description Give `amount`, `expires_in` or both. A decline leaves the hold as it was.
         * @example {
         *       "amount": 250,
         *       "expires_in": 600
         *     }
         */
        NewExtension: {
            amount?: components["schemas"]["Amount"] | null;
            description?: components["schemas"]["Description"] | null;
            /**
             * @description Seconds from now. It never shortens the hold, and stops 30 days past the expiry of any
             *     grant that the hold has reserved.
             */
            expires_in?: number | null;
            idempotency_key?: components["schemas"]["IdempotencyKey"] | null;
            metadata?: components["schemas"]["Metadata"] | null;
            reference?: components["schemas"]["Reference"] | null;
        };
        /**
         * @description Makes the deposit credit that is spent before cash. Without `expires_at` or
         *     `expires_in` it never expires.
         * @example {
         *       "expires_in": 2592000,
         *       "label": "promo"
         *     }
         */
        NewGrant: {
            expires_at?: components["schemas"]["Instant"] | null;
            /** @description Seconds until it expires. Not together with `expires_at`. */
            expires_in?: number | null;
            label?: components["schemas"]["GrantLabel"] | null;
            /** @default 50 */
            priority?: components["schemas"]["GrantPriority"] | null;
            remind_at?: components["schemas"]["Instant"] | null;
        };
        /**
         * @example {
         *       "account": "demo",
         *       "amount": 500,
         *       "currency": "USD"
         *     }
         */
        NewHold: {
            account: components["schemas"]["AccountId"];
            amount: components["schemas"]["Amount"];
            /**
             * @description Makes it escrow: it reserves no grant, and is captured into `legs`. Needs the permission
             *     `transfer`.
             * @default false
             */
            cash_only?: boolean | null;
            currency: components["schemas"]["Currency"];
            description?: components["schemas"]["Description"] | null;
            /**
             * @description Seconds until the hold expires.
             * @default 604800
             */
            expires_in?: number | null;
            idempotency_key?: components["schemas"]["IdempotencyKey"] | null;
            metadata?: components["schemas"]["Metadata"] | null;
            reference?: components["schemas"]["Reference"] | null;
            spenders?: components["schemas"]["Spenders"] | null;
        };
        /**
         * @description Without `description` or `metadata`, the transfer's.
         * @example {
         *       "amount": 300,
         *       "to": "alice"
         *     }
         */
        NewLeg: {
            amount: components["schemas"]["Amount"];
            description?: components["schemas"]["Description"] | null;
            /** @default {} */
            metadata?: components["schemas"]["Metadata"] | null;
            to: components["schemas"]["AccountId"];
        };
        /**
         * @description Replaces all the spender's limits, so `{}` removes them. A limit of 0 allows nothing.
         * @example {
         *       "day": 500,
         *       "month": 5000
         *     }
         */
        NewLimits: {
            day?: components["schemas"]["AmountOrZero"] | null;
            description?: components["schemas"]["Description"] | null;
            idempotency_key?: components["schemas"]["IdempotencyKey"] | null;
            month?: components["schemas"]["AmountOrZero"] | null;
            total?: components["schemas"]["AmountOrZero"] | null;
            week?: components["schemas"]["AmountOrZero"] | null;
        };
        /**
         * @example {
         *       "account": "demo",
         *       "amount": 1250,
         *       "currency": "USD"
         *     }
         */
        NewPayment: {
            account: components["schemas"]["AccountId"];
            amount: components["schemas"]["Amount"];
            currency: components["schemas"]["Currency"];
            description?: components["schemas"]["Description"] | null;
            idempotency_key?: components["schemas"]["IdempotencyKey"] | null;
            metadata?: components["schemas"]["Metadata"] | null;
            /**
             * @description The cost is incurred, so this skips the checks of funds and limits. Needs the permission
             *     `overdraw`.
             * @default false
             */
            overdraw?: boolean | null;
            reference?: components["schemas"]["Reference"] | null;
            spenders?: components["schemas"]["Spenders"] | null;
        };
        /**
         * @description What the customer paid. It changes no balance, and is what `payonce revenue` goes by.
         * @example {
         *       "amount": 1200,
         *       "currency": "USD",
         *       "tax": 200
         *     }
         */
        NewPrice: {
            /** @description It includes the tax. */
            amount: components["schemas"]["AmountOrZero"];
            currency: components["schemas"]["Currency"];
            tax?: components["schemas"]["AmountOrZero"] | null;
        };
        /**
         * @description A debit needs the permission `refund`, and a negative adjustment `adjust`. The `metadata` is merged
         *     over theirs.
         * @example {
         *       "amount": 250
         *     }
         */
        NewRefund: {
            amount?: components["schemas"]["Amount"] | null;
            description?: components["schemas"]["Description"] | null;
            idempotency_key?: components["schemas"]["IdempotencyKey"] | null;
            metadata?: components["schemas"]["Metadata"] | null;
            reference?: components["schemas"]["Reference"] | null;
        };
        /** @example {} */
        NewRelease: {
            description?: components["schemas"]["Description"] | null;
            idempotency_key?: components["schemas"]["IdempotencyKey"] | null;
            metadata?: components["schemas"]["Metadata"] | null;
            reference?: components["schemas"]["Reference"] | null;
        };
        /**
         * @description Give either `to` and `amount`, or `legs`, whose sum must be a valid amount.
         * @example {
         *       "amount": 300,
         *       "currency": "USD",
         *       "from": "demo",
         *       "to": "alice"
         *     }
         */
        NewTransfer: {
            amount?: components["schemas"]["Amount"] | null;
            currency: components["schemas"]["Currency"];
            description?: components["schemas"]["Description"] | null;
            from: components["schemas"]["AccountId"];
            idempotency_key?: components["schemas"]["IdempotencyKey"] | null;
            legs?: components["schemas"]["NewLeg"][] | null;
            metadata?: components["schemas"]["Metadata"] | null;
            /**
             * @description The cost is incurred, so this skips the funds check. Needs the permission `overdraw`.
             * @default false
             */
            overdraw?: boolean | null;
            reference?: components["schemas"]["Reference"] | null;
            to?: components["schemas"]["AccountId"] | null;
        };
        /**
         * @description Without `amount` or `legs`, all that is left.
         * @example {
         *       "amount": 250
         *     }
         */
        NewTransferRefund: {
            amount?: components["schemas"]["Amount"] | null;
            description?: components["schemas"]["Description"] | null;
            idempotency_key?: components["schemas"]["IdempotencyKey"] | null;
            legs?: components["schemas"]["RefundedLeg"][] | null;
            metadata?: components["schemas"]["Metadata"] | null;
            /**
             * @description The cost is incurred, so this skips the funds check of each payee. Needs the permission `overdraw`.
             * @default false
             */
            overdraw?: boolean | null;
            reference?: components["schemas"]["Reference"] | null;
        };
        /**
         * @example {
         *       "account": "demo",
         *       "amount": 5400,
         *       "currency": "USD"
         *     }
         */
        NewWithdrawal: {
            account: components["schemas"]["AccountId"];
            amount: components["schemas"]["Amount"];
            currency: components["schemas"]["Currency"];
            description?: components["schemas"]["Description"] | null;
            idempotency_key?: components["schemas"]["IdempotencyKey"] | null;
            metadata?: components["schemas"]["Metadata"] | null;
            reference?: components["schemas"]["Reference"] | null;
        };
        /**
         * @description Its `metadata` is merged over the withdrawal's.
         * @example {}
         */
        NewWithdrawalRefund: {
            amount?: components["schemas"]["Amount"] | null;
            description?: components["schemas"]["Description"] | null;
            idempotency_key?: components["schemas"]["IdempotencyKey"] | null;
            metadata?: components["schemas"]["Metadata"] | null;
            reference?: components["schemas"]["Reference"] | null;
        };
        OpenApi: Record<string, never>;
        OpeningRecord: components["schemas"]["RecordBase"] & {
            account: components["schemas"]["AccountId"];
            amount: components["schemas"]["Minor"];
            currency: components["schemas"]["Currency"];
            /** @enum {string} */
            kind: "opening";
            parent: components["schemas"]["PaymentId"] | null;
            /** @enum {string} */
            status: "succeeded" | "declined";
        } & {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            kind: "opening";
        };
        /**
         * @example {
         *       "description": "Credited by hand"
         *     }
         */
        ParkedDismissal: {
            description: components["schemas"]["Reason"];
        };
        /** @description A provider's event that waits. What it does not say is null. */
        ParkedEvent: {
            account: components["schemas"]["AccountId"] | null;
            amount: components["schemas"]["Minor"] | null;
            /** @description The first 8 KiB of the delivery. It can hold a customer's details, so lists leave it out. */
            body?: string;
            currency: components["schemas"]["Currency"] | null;
            /** @description What it would post, in words. */
            event: string | null;
            id: components["schemas"]["ParkedId"];
            /** @example paid:pi_1 */
            idempotency_key: string | null;
            /** @example provider:stripe */
            key_space: string | null;
            kind: components["schemas"]["Kind"] | null;
            /** Format: date-time */
            parked_at: string;
            /**
             * @description The same for all events of one payment: the provider's id for that, once it is known.
             * @example pi_1
             */
            payment: string | null;
            provider_id: string | null;
            /** @description Why its last try failed. The wording may change. */
            reason: string;
            /** @description The webhook source's name in the settings. */
            source: string;
            /**
             * Format: int32
             * @description How many of the sweep's tries have changed it, such as its reason.
             */
            tries: number;
        };
        /** @description A page of parked events. Only a null `next_cursor` ends the list. */
        ParkedEventList: {
            data: components["schemas"]["ParkedEvent"][];
            next_cursor: string | null;
        };
        /** @example evt_5d1c0e7a9b3f48c2a6e4d8f01b7c3a95 */
        ParkedId: string;
        /**
         * @description `account` and `amount` replace the event's, and need the permission `adjust`.
         * @example {
         *       "account": "demo",
         *       "description": "Misspelt at checkout"
         *     }
         */
        ParkedRetry: {
            account?: components["schemas"]["AccountId"] | null;
            amount?: components["schemas"]["SignedAmount"] | null;
            description?: components["schemas"]["Reason"] | null;
            /**
             * @description With `account` and `amount`: post it although it disagrees with a record.
             * @default false
             */
            despite_conflict?: boolean | null;
            provider_id?: components["schemas"]["ProviderId"] | null;
        };
        /** @description Any record. Only one whose `status` is `void` has no amount. */
        Payment: components["schemas"]["Movement"] | components["schemas"]["VoidRecord"];
        /** @example pay_e891f6cfb930d7135df0f7e21dc74ea3 */
        PaymentId: string;
        /** @description A page of records. Only a null `next_cursor` ends the list. */
        PaymentList: {
            data: components["schemas"]["Payment"][];
            next_cursor: string | null;
        };
        /** @description What the customer paid for it. */
        Price: {
            /** @description It includes the tax. */
            amount: components["schemas"]["Minor"];
            currency: components["schemas"]["Currency"];
            tax: components["schemas"]["Minor"];
        };
        /** @description An RFC 9457 problem. */
        Problem: {
            /** @description On the 402 of a transfer or of its refund: the account that declined it, if one did. */
            account?: components["schemas"]["AccountId"];
            /** @description Stable, and what programs should branch on. */
            code: components["schemas"]["ProblemCode"];
            /** @description What to do about it. The wording may change. */
            detail: string;
            /** @description The field or parameter at fault, where there is one. */
            field?: string;
            /** @description On `limit_exceeded`. */
            limit?: components["schemas"]["ReachedLimit"];
            payment?: components["schemas"]["Movement"];
            /** Format: int32 */
            status: number;
            title: string;
            /**
             * Format: uri-reference
             * @description The path at which this service explains `code`.
             * @example /problems/insufficient_funds
             */
            type: string;
        };
        /** @description More values may be added. */
        ProblemCode: components["schemas"]["KnownProblemCode"] | (string & {});
        ProviderDepositedData: {
            account: components["schemas"]["AccountId"];
            currency: components["schemas"]["Currency"];
            payment: components["schemas"]["DepositRecord"];
        };
        /** @description A provider's payment has been credited. */
        ProviderDepositedEvent: {
            data: components["schemas"]["ProviderDepositedData"];
            /**
             * Format: date-time
             * @description When it happened.
             */
            timestamp: string;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            type: "provider.deposited";
        };
        /** @example pi_1 */
        ProviderId: string;
        ProviderRefundRecord: components["schemas"]["RecordBase"] & {
            account: components["schemas"]["AccountId"];
            amount: components["schemas"]["Minor"];
            /**
             * @description On a deposit: the total of its expirations. On a provider's refund, chargeback or reversal:
             *     what it did not move because that had expired, if anything.
             */
            amount_expired?: components["schemas"]["Minor"];
            /**
             * @description On a provider's deposit: what it gives later, a period at a time. On its refund, chargeback or
             *     reversal: what that takes off those periods, or gives back to them.
             */
            amount_scheduled?: components["schemas"]["Minor"];
            currency: components["schemas"]["Currency"];
            /** @enum {string} */
            kind: "provider_refund";
            parent: components["schemas"]["PaymentId"] | null;
            /** @enum {string} */
            status: "succeeded" | "declined";
        } & {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            kind: "provider_refund";
        };
        ProviderReturnedData: {
            account: components["schemas"]["AccountId"];
            currency: components["schemas"]["Currency"];
            payment: components["schemas"]["ProviderRefundRecord"] | components["schemas"]["ChargebackRecord"];
        };
        /** @description A provider's refund or chargeback has taken money. */
        ProviderReturnedEvent: {
            data: components["schemas"]["ProviderReturnedData"];
            /**
             * Format: date-time
             * @description When it happened.
             */
            timestamp: string;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            type: "provider.returned";
        };
        ProviderReversedData: {
            account: components["schemas"]["AccountId"];
            currency: components["schemas"]["Currency"];
            payment: components["schemas"]["ReversalRecord"];
        };
        /** @description A provider's refund or chargeback has been undone. */
        ProviderReversedEvent: {
            data: components["schemas"]["ProviderReversedData"];
            /**
             * Format: date-time
             * @description When it happened.
             */
            timestamp: string;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            type: "provider.reversed";
        };
        /** @description The limit that declined a record, as it was then. Of several, the one that resets last. */
        ReachedLimit: {
            limit: components["schemas"]["Minor"];
            per: components["schemas"]["Window"];
            remaining: components["schemas"]["Minor"];
            /**
             * Format: date-time
             * @description Null for `total`.
             */
            resets_at: string | null;
            /** @description A name that the record has, also under a default, or `account`. */
            spender: components["schemas"]["Spender"];
        };
        /** @description Why, for the record. */
        Reason: string;
        /** @description What records of every kind share. */
        RecordBase: {
            /**
             * @description The total of its refunds. Of a grant, how much of `amount_expired` a
             *     provider's refunds and chargebacks have counted as taken already.
             */
            amount_refunded: components["schemas"]["Minor"];
            balance_change: components["schemas"]["Minor"];
            /**
             * Format: date-time
             * @example 2026-12-25T09:30:00.000Z
             */
            created_at: string;
            /** @description The client, webhook source or command that asked for it. */
            created_by: string;
            decline_code: components["schemas"]["DeclineCode"] | null;
            description: string | null;
            /** @description Its effect on each grant that it touched. The rest of its changes are cash. */
            grant_changes: components["schemas"]["GrantChange"][];
            held_change: components["schemas"]["Minor"];
            id: components["schemas"]["PaymentId"];
            idempotency_key: string | null;
            /**
             * @description Null, as `idempotency_key` is, only on a leg.
             * @example api:default
             */
            key_space: string | null;
            /** @description On a decline by a limit. */
            limit?: components["schemas"]["ReachedLimit"];
            metadata: components["schemas"]["Metadata"];
            /**
             * Format: date-time
             * @description When the provider says that it happened.
             */
            occurred_at?: string;
            /** @description What the provider collected or returned, in minor units of `provider_currency`. */
            provider_amount?: components["schemas"]["Minor"];
            provider_currency?: components["schemas"]["Currency"];
            /** @description From a provider's event: the provider's id for the payment, refund or dispute. */
            provider_id?: string;
            /** @description The tax on the provider's payment or return, once one of its events has shown that. */
            provider_tax?: components["schemas"]["Minor"];
            reference?: components["schemas"]["Reference"];
            request_id: string;
            /** @description On a payment or a hold that names any, and on its children. */
            spenders?: components["schemas"]["Spenders"];
        };
        /**
         * @description What you know it by, such as an order's number. It need not be unique. A record without one gets its parent's.
         * @example 55123
         */
        Reference: string;
        RefundRecord: components["schemas"]["RecordBase"] & {
            account: components["schemas"]["AccountId"];
            amount: components["schemas"]["Minor"];
            currency: components["schemas"]["Currency"];
            /** @enum {string} */
            kind: "refund";
            parent: components["schemas"]["PaymentId"];
            /** @enum {string} */
            status: "succeeded" | "declined";
        } & {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            kind: "refund";
        };
        /**
         * @description One of the transfer's legs.
         * @example {
         *       "id": "pay_e891f6cfb930d7135df0f7e21dc74ea3"
         *     }
         */
        RefundedLeg: {
            amount?: components["schemas"]["Amount"] | null;
            id: components["schemas"]["PaymentId"];
        };
        ReleaseRecord: components["schemas"]["RecordBase"] & {
            account: components["schemas"]["AccountId"];
            amount: components["schemas"]["Minor"];
            currency: components["schemas"]["Currency"];
            /** @enum {string} */
            kind: "release";
            parent: components["schemas"]["PaymentId"];
            /** @enum {string} */
            status: "succeeded" | "declined";
        } & {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            kind: "release";
        };
        /** @description The event is due to be sent again. Seeing what it says needs the permission `read`. */
        Resent: {
            id: components["schemas"]["EventId"];
        };
        /** @description An account for a client without the permission `read`. It never has a sum or a grant. */
        RestrictedAccount: {
            /** Format: date-time */
            created_at: string;
            /** @description The client or command that opened it, or null if that is not known. */
            created_by: string | null;
            currency: components["schemas"]["Currency"];
            /** @description When changing the account. */
            frozen?: boolean;
            id: components["schemas"]["AccountId"];
            /** @description When opening the account with one, or changing with `manage` an account that has one. */
            low_balance?: components["schemas"]["Minor"];
            /** @description When opening the account, or changing it with `manage`. */
            metadata?: components["schemas"]["Metadata"];
            /** @description When opening the account, or changing it with `manage`. */
            overdraft_limit?: components["schemas"]["Minor"];
            /** @description When opening the account with one, or changing it with `manage`. */
            time_zone?: components["schemas"]["TimeZone"];
        };
        /** @description For a client without the permission `read`. */
        RestrictedLimits: {
            spender: components["schemas"]["Spender"];
        };
        ReversalRecord: components["schemas"]["RecordBase"] & {
            account: components["schemas"]["AccountId"];
            amount: components["schemas"]["Minor"];
            /**
             * @description On a deposit: the total of its expirations. On a provider's refund, chargeback or reversal:
             *     what it did not move because that had expired, if anything.
             */
            amount_expired?: components["schemas"]["Minor"];
            /**
             * @description On a provider's deposit: what it gives later, a period at a time. On its refund, chargeback or
             *     reversal: what that takes off those periods, or gives back to them.
             */
            amount_scheduled?: components["schemas"]["Minor"];
            currency: components["schemas"]["Currency"];
            /** @enum {string} */
            kind: "reversal";
            parent: components["schemas"]["PaymentId"] | null;
            /** @enum {string} */
            status: "succeeded" | "declined";
        } & {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            kind: "reversal";
        };
        /** @description Minor units, negative to take money. Not zero. */
        SignedAmount: number | string | (number | bigint);
        /**
         * @description A name, a type's default such as `member:*`, or `account`.
         * @example member:7
         */
        Spender: string;
        /**
         * @description Whose limits it counts against. Each is `TYPE:ID`, and of another type.
         * @example [
         *       "member:7",
         *       "key:a1"
         *     ]
         */
        Spenders: string[];
        /** @description More values may be added. */
        Status: components["schemas"]["KnownStatus"] | (string & {});
        TestData: {
            account: components["schemas"]["AccountId"];
            currency: components["schemas"]["Currency"];
        };
        /** @description `payonce events test` ran. */
        TestEvent: {
            data: components["schemas"]["TestData"];
            /**
             * Format: date-time
             * @description When it happened.
             */
            timestamp: string;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            type: "test";
        };
        /** @description At this or below, an account sends `top_up.due` and `balance.low`. In minor units, or `off` for no threshold. */
        Threshold: number | string | (number | bigint);
        /**
         * @description An IANA time zone. An account's is UTC unless it is set.
         * @example Europe/Paris
         */
        TimeZone: string;
        TopUpDueData: {
            account: components["schemas"]["AccountId"];
            /**
             * Format: int64
             * @description On `top_up.due`: what was available just after `payment`.
             */
            available: number | bigint;
            currency: components["schemas"]["Currency"];
            /** @description On `balance.*` and `top_up.due`: the threshold. */
            low_balance: components["schemas"]["Minor"];
            payment: components["schemas"]["Movement"];
        };
        /** @description The account should buy more. */
        TopUpDueEvent: {
            data: components["schemas"]["TopUpDueData"];
            /**
             * Format: date-time
             * @description When it happened.
             */
            timestamp: string;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            type: "top_up.due";
        };
        /** @description The records of one group that changed the balance. */
        Total: {
            /**
             * @description In minor units. Unlike a balance it has no limit, and so no `format`: it is written with all
             *     its digits, and can pass both 2^53 and 64 bits.
             */
            balance_change: number | bigint;
            /** Format: int64 */
            count: number | bigint;
            /**
             * @description A value for each name in `group_by`. Null where the records lack that key of metadata,
             *     or a spender of that type. For a spender it is the id.
             */
            group: {
                [key: string]: string | null;
            };
        };
        /** @description The totals of a part of the period. A group can be on several pages, so add them up. */
        TotalList: {
            data: components["schemas"]["Total"][];
            next_cursor: string | null;
        };
        TransferInRecord: components["schemas"]["RecordBase"] & {
            account: components["schemas"]["AccountId"];
            amount: components["schemas"]["Minor"];
            /** @description On a leg: the payer. On a transfer or its refund that has one leg: that payee. */
            counterparty: components["schemas"]["AccountId"];
            currency: components["schemas"]["Currency"];
            /** @enum {string} */
            kind: "transfer_in";
            parent: components["schemas"]["PaymentId"];
            /** @enum {string} */
            status: "succeeded" | "declined";
        } & {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            kind: "transfer_in";
        };
        TransferOutRecord: components["schemas"]["RecordBase"] & {
            account: components["schemas"]["AccountId"];
            amount: components["schemas"]["Minor"];
            /** @description On a leg: the payer. On a transfer or its refund that has one leg: that payee. */
            counterparty?: components["schemas"]["AccountId"];
            currency: components["schemas"]["Currency"];
            /** @description On a transfer or its refund that an account has declined: that account. */
            declined_by?: components["schemas"]["AccountId"];
            /** @enum {string} */
            kind: "transfer_out";
            /** @description On a `transfer_out` and a `transfer_refund_in`, in the order asked. */
            legs: components["schemas"]["Leg"][];
            parent: components["schemas"]["PaymentId"] | null;
            /** @enum {string} */
            status: "succeeded" | "declined";
        } & {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            kind: "transfer_out";
        };
        TransferRefundInRecord: components["schemas"]["RecordBase"] & {
            account: components["schemas"]["AccountId"];
            amount: components["schemas"]["Minor"];
            /** @description On a leg: the payer. On a transfer or its refund that has one leg: that payee. */
            counterparty?: components["schemas"]["AccountId"];
            currency: components["schemas"]["Currency"];
            /** @description On a transfer or its refund that an account has declined: that account. */
            declined_by?: components["schemas"]["AccountId"];
            /** @enum {string} */
            kind: "transfer_refund_in";
            /** @description On a `transfer_out` and a `transfer_refund_in`, in the order asked. */
            legs: components["schemas"]["Leg"][];
            parent: components["schemas"]["PaymentId"];
            /** @enum {string} */
            status: "succeeded" | "declined";
        } & {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            kind: "transfer_refund_in";
        };
        TransferRefundOutRecord: components["schemas"]["RecordBase"] & {
            account: components["schemas"]["AccountId"];
            amount: components["schemas"]["Minor"];
            /** @description On a leg: the payer. On a transfer or its refund that has one leg: that payee. */
            counterparty: components["schemas"]["AccountId"];
            currency: components["schemas"]["Currency"];
            /** @enum {string} */
            kind: "transfer_refund_out";
            parent: components["schemas"]["PaymentId"];
            /** @description On a `transfer_refund_out`: the `transfer_refund_in` that it is a leg of. */
            refund: components["schemas"]["PaymentId"];
            /** @enum {string} */
            status: "succeeded" | "declined";
        } & {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            kind: "transfer_refund_out";
        };
        /** @description All of it for a client with the permission `read`, and otherwise a restricted form. */
        VisibleAccount: components["schemas"]["Account"] | components["schemas"]["RestrictedAccount"];
        /** @description All of it for a client with the permission `read`, and otherwise a restricted form. */
        VisibleLimits: components["schemas"]["Limits"] | components["schemas"]["RestrictedLimits"];
        /** @description Closes the key of a provider's event, such as one that an operator dismissed. */
        VoidRecord: components["schemas"]["RecordBase"] & {
            account: null;
            amount: null;
            /**
             * @description On a deposit: the total of its expirations. On a provider's refund, chargeback or reversal:
             *     what it did not move because that had expired, if anything.
             */
            amount_expired?: components["schemas"]["Minor"];
            currency: null;
            /** @enum {string} */
            kind: "debit" | "deposit" | "adjustment" | "provider_refund" | "chargeback" | "reversal";
            parent: components["schemas"]["PaymentId"] | null;
            /** @enum {string} */
            status: "void";
        };
        /** @description What became of an event. After any of these, its sender need not deliver it again. */
        WebhookResult: {
            /** @description Its id among the parked events. */
            parked?: string | null;
            /** @description The record that settles the event. One that has moved no money may have none. */
            payment?: string | null;
            /** @description Why no money moved. */
            reason?: string | null;
            /**
             * @description `applied`, `duplicate`, `declined`, `parked` or `ignored`; and for an operator, `dismissed`.
             * @example applied
             */
            result: string;
        };
        /** @enum {string} */
        Window: "day" | "week" | "month" | "total";
        WithdrawalRecord: components["schemas"]["RecordBase"] & {
            account: components["schemas"]["AccountId"];
            amount: components["schemas"]["Minor"];
            currency: components["schemas"]["Currency"];
            /** @enum {string} */
            kind: "withdrawal";
            parent: components["schemas"]["PaymentId"] | null;
            /** @enum {string} */
            status: "succeeded" | "declined";
        } & {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            kind: "withdrawal";
        };
        WithdrawalRefundRecord: components["schemas"]["RecordBase"] & {
            account: components["schemas"]["AccountId"];
            amount: components["schemas"]["Minor"];
            currency: components["schemas"]["Currency"];
            /** @enum {string} */
            kind: "withdrawal_refund";
            parent: components["schemas"]["PaymentId"];
            /** @enum {string} */
            status: "succeeded" | "declined";
        } & {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            kind: "withdrawal_refund";
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: {
        /** @description `true` when an earlier request stored this outcome. */
        "Idempotent-Replayed": string;
        /** @description The path of what was made. */
        Location: string;
        /** @description What the same account has available. Sent with `Payonce-Balance`. */
        "Payonce-Available": string;
        /** @description With `Prefer: balance` and the permission `read`: the balance of the record's account after the request, in minor units. Left out if the account could not be read. */
        "Payonce-Balance": string;
        /** @description Seconds to wait before sending the same request again. */
        "Retry-After": string;
        /** @description `Bearer`. */
        "WWW-Authenticate": string;
        /** @description Names this request in the logs. */
        "X-Request-Id": string;
    };
    pathItems: never;
}
export type $defs = Record<string, never>;
export interface operations {
    listAccounts: {
        parameters: {
            query?: {
                /** @description Only those whose ids start with this, in any letter case. */
                search?: string;
                /** @description The most items on a page. A page may hold fewer, or none. */
                limit?: number;
                /** @description The `next_cursor` of the page before. */
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["AccountList"];
                };
            };
            /** @description `invalid_request` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    openAccount: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description JSON under any content type. Unknown and repeated fields are refused. At most 65536 bytes. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewAccount"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["VisibleAccount"];
                };
            };
            /** @description Created */
            201: {
                headers: {
                    Location: components["headers"]["Location"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["VisibleAccount"];
                };
            };
            /** @description `invalid_request` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `account_exists` */
            409: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    getAccount: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The account's id. */
                id: components["schemas"]["AccountId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Account"];
                };
            };
            /** @description `invalid_request` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `account_not_found` */
            404: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    amendAccount: {
        parameters: {
            query?: never;
            header?: {
                /** @description May be in double quotes. `idempotency_key` in the body can take its place. */
                "Idempotency-Key"?: components["schemas"]["IdempotencyKey"];
                /** @description `wait=N`: a duplicate waits up to N seconds for the first request's outcome. */
                Prefer?: string;
            };
            path: {
                /** @description The account's id. */
                id: components["schemas"]["AccountId"];
            };
            cookie?: never;
        };
        /** @description JSON under any content type. Unknown and repeated fields are refused. At most 65536 bytes. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["AccountChanges"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    "Idempotent-Replayed": components["headers"]["Idempotent-Replayed"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["VisibleAccount"];
                };
            };
            /** @description `invalid_request`, `idempotency_key_invalid` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `account_not_found` */
            404: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `request_in_progress` */
            409: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `idempotency_key_reused` */
            422: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    setAllowance: {
        parameters: {
            query?: never;
            header?: {
                /** @description May be in double quotes. `idempotency_key` in the body can take its place. */
                "Idempotency-Key"?: components["schemas"]["IdempotencyKey"];
                /** @description `wait=N`: a duplicate waits up to N seconds for the first request's outcome. */
                Prefer?: string;
            };
            path: {
                /** @description The account's id. */
                id: components["schemas"]["AccountId"];
                /** @description The allowance's name, which labels its grants. */
                name: components["schemas"]["AllowanceName"];
            };
            cookie?: never;
        };
        /** @description JSON under any content type. Unknown and repeated fields are refused. At most 65536 bytes. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewAllowance"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    "Idempotent-Replayed": components["headers"]["Idempotent-Replayed"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["VisibleAccount"];
                };
            };
            /** @description `invalid_request`, `idempotency_key_invalid` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `account_not_found` */
            404: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `request_in_progress` */
            409: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `idempotency_key_reused` */
            422: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    removeAllowance: {
        parameters: {
            query?: never;
            header?: {
                /** @description May be in double quotes. `idempotency_key` in the body can take its place. */
                "Idempotency-Key"?: components["schemas"]["IdempotencyKey"];
                /** @description `wait=N`: a duplicate waits up to N seconds for the first request's outcome. */
                Prefer?: string;
            };
            path: {
                /** @description The account's id. */
                id: components["schemas"]["AccountId"];
                /** @description The allowance's name, which labels its grants. */
                name: components["schemas"]["AllowanceName"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["VisibleAccount"];
                };
            };
            /** @description `invalid_request`, `idempotency_key_invalid` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `account_not_found` */
            404: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `request_in_progress` */
            409: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `idempotency_key_reused` */
            422: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    listChanges: {
        parameters: {
            query?: {
                /** @description The most items on a page. A page may hold fewer, or none. */
                limit?: number;
                /** @description The `next_cursor` of the page before. */
                cursor?: string;
            };
            header?: never;
            path: {
                /** @description The account's id. */
                id: components["schemas"]["AccountId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ChangeList"];
                };
            };
            /** @description `invalid_request` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `account_not_found` */
            404: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    listLimits: {
        parameters: {
            query?: {
                /** @description The most items on a page. A page may hold fewer, or none. */
                limit?: number;
                /** @description The `next_cursor` of the page before. */
                cursor?: string;
            };
            header?: never;
            path: {
                /** @description The account's id. */
                id: components["schemas"]["AccountId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["LimitsList"];
                };
            };
            /** @description `invalid_request` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `account_not_found` */
            404: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    getLimits: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The account's id. */
                id: components["schemas"]["AccountId"];
                /** @description Whose limits. */
                spender: components["schemas"]["Spender"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Limits"];
                };
            };
            /** @description `invalid_request`, `invalid_request` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `account_not_found` */
            404: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    setLimits: {
        parameters: {
            query?: never;
            header?: {
                /** @description May be in double quotes. `idempotency_key` in the body can take its place. */
                "Idempotency-Key"?: components["schemas"]["IdempotencyKey"];
                /** @description `wait=N`: a duplicate waits up to N seconds for the first request's outcome. */
                Prefer?: string;
            };
            path: {
                /** @description The account's id. */
                id: components["schemas"]["AccountId"];
                /** @description Whose limits. */
                spender: components["schemas"]["Spender"];
            };
            cookie?: never;
        };
        /** @description JSON under any content type. Unknown and repeated fields are refused. At most 65536 bytes. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewLimits"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    "Idempotent-Replayed": components["headers"]["Idempotent-Replayed"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["VisibleLimits"];
                };
            };
            /** @description `invalid_request`, `idempotency_key_invalid` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `account_not_found` */
            404: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `request_in_progress` */
            409: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `idempotency_key_reused` */
            422: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    getTotals: {
        parameters: {
            query?: {
                /** @description A date in `time_zone`, or an RFC 3339 time. `from` is included, and `to` is not. */
                from?: string;
                /** @description A date in `time_zone`, or an RFC 3339 time. `from` is included, and `to` is not. */
                to?: string;
                /** @description Any of `day`, `month`, `kind`, up to 5 of `metadata.KEY` and up to 3 of `spender.TYPE`, with commas between. Too many groups on one page are refused. */
                group_by?: string;
                /** @description Of the dates, days and months. By default the account's. */
                time_zone?: components["schemas"]["TimeZone"];
                /** @description The `next_cursor` of the page before. */
                cursor?: string;
            };
            header?: never;
            path: {
                /** @description The account's id. */
                id: components["schemas"]["AccountId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TotalList"];
                };
            };
            /** @description `invalid_request` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `account_not_found` */
            404: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    adjust: {
        parameters: {
            query?: never;
            header: {
                /** @description May be in double quotes. `idempotency_key` in the body can take its place. */
                "Idempotency-Key": components["schemas"]["IdempotencyKey"];
                /** @description `wait=N`: a duplicate waits up to N seconds for the first request's outcome. `balance`: a 201 or a 402 has the headers `Payonce-Balance` and `Payonce-Available`, for a client with the permission `read`. */
                Prefer?: string;
            };
            path?: never;
            cookie?: never;
        };
        /** @description JSON under any content type. Unknown and repeated fields are refused. At most 65536 bytes. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewAdjustment"];
            };
        };
        responses: {
            /** @description Created */
            201: {
                headers: {
                    "Idempotent-Replayed": components["headers"]["Idempotent-Replayed"];
                    Location: components["headers"]["Location"];
                    "Payonce-Available": components["headers"]["Payonce-Available"];
                    "Payonce-Balance": components["headers"]["Payonce-Balance"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["AdjustmentRecord"];
                };
            };
            /** @description `invalid_request`, `idempotency_key_missing`, `idempotency_key_invalid`, `currency_mismatch` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `balance_limit` */
            402: {
                headers: {
                    "Idempotent-Replayed": components["headers"]["Idempotent-Replayed"];
                    "Payonce-Available": components["headers"]["Payonce-Available"];
                    "Payonce-Balance": components["headers"]["Payonce-Balance"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `account_not_found` */
            404: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `request_in_progress` */
            409: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `idempotency_key_reused` */
            422: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    batch: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description Each operation needs the permission of its own route. At most 1048576 bytes. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewBatch"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["BatchResults"];
                };
            };
            /** @description `invalid_request` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    deposit: {
        parameters: {
            query?: never;
            header: {
                /** @description May be in double quotes. `idempotency_key` in the body can take its place. */
                "Idempotency-Key": components["schemas"]["IdempotencyKey"];
                /** @description `wait=N`: a duplicate waits up to N seconds for the first request's outcome. `balance`: a 201 or a 402 has the headers `Payonce-Balance` and `Payonce-Available`, for a client with the permission `read`. */
                Prefer?: string;
            };
            path?: never;
            cookie?: never;
        };
        /** @description JSON under any content type. Unknown and repeated fields are refused. At most 65536 bytes. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewDeposit"];
            };
        };
        responses: {
            /** @description Created */
            201: {
                headers: {
                    "Idempotent-Replayed": components["headers"]["Idempotent-Replayed"];
                    Location: components["headers"]["Location"];
                    "Payonce-Available": components["headers"]["Payonce-Available"];
                    "Payonce-Balance": components["headers"]["Payonce-Balance"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["DepositRecord"];
                };
            };
            /** @description `invalid_request`, `idempotency_key_missing`, `idempotency_key_invalid`, `currency_mismatch` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `balance_limit`, `grant_limit` */
            402: {
                headers: {
                    "Idempotent-Replayed": components["headers"]["Idempotent-Replayed"];
                    "Payonce-Available": components["headers"]["Payonce-Available"];
                    "Payonce-Balance": components["headers"]["Payonce-Balance"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `account_not_found` */
            404: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `request_in_progress` */
            409: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `idempotency_key_reused` */
            422: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    expire: {
        parameters: {
            query?: never;
            header: {
                /** @description May be in double quotes. `idempotency_key` in the body can take its place. */
                "Idempotency-Key": components["schemas"]["IdempotencyKey"];
                /** @description `wait=N`: a duplicate waits up to N seconds for the first request's outcome. `balance`: a 201 or a 402 has the headers `Payonce-Balance` and `Payonce-Available`, for a client with the permission `read`. */
                Prefer?: string;
            };
            path: {
                /** @description The record's id. */
                id: components["schemas"]["PaymentId"];
            };
            cookie?: never;
        };
        /** @description JSON under any content type. Unknown and repeated fields are refused. At most 65536 bytes. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewExpiration"];
            };
        };
        responses: {
            /** @description Created */
            201: {
                headers: {
                    "Idempotent-Replayed": components["headers"]["Idempotent-Replayed"];
                    Location: components["headers"]["Location"];
                    "Payonce-Available": components["headers"]["Payonce-Available"];
                    "Payonce-Balance": components["headers"]["Payonce-Balance"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ExpirationRecord"];
                };
            };
            /** @description `invalid_request`, `idempotency_key_missing`, `idempotency_key_invalid` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `grant_not_open`, `balance_limit` */
            402: {
                headers: {
                    "Idempotent-Replayed": components["headers"]["Idempotent-Replayed"];
                    "Payonce-Available": components["headers"]["Payonce-Available"];
                    "Payonce-Balance": components["headers"]["Payonce-Balance"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `not_found` */
            404: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `request_in_progress` */
            409: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `idempotency_key_reused` */
            422: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    listEvents: {
        parameters: {
            query?: {
                /** @description Only this account's. */
                account?: components["schemas"]["AccountId"];
                /** @description Only events of this type. */
                type?: components["schemas"]["EventType"];
                /** @description Only events with a delivery in this status. */
                delivery?: components["schemas"]["DeliveryStatus"];
                /** @description The most items on a page. A page may hold fewer, or none. */
                limit?: number;
                /** @description The `next_cursor` of the page before. */
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["EventList"];
                };
            };
            /** @description `invalid_request` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `account_not_found` */
            404: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    getEvent: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The event's id, which is its `webhook-id`. */
                id: components["schemas"]["EventId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Event"];
                };
            };
            /** @description `invalid_request` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `not_found` */
            404: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    resendEvent: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The event's id, which is its `webhook-id`. */
                id: components["schemas"]["EventId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Accepted */
            202: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Resent"];
                };
            };
            /** @description `invalid_request` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `not_found` */
            404: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    hold: {
        parameters: {
            query?: never;
            header: {
                /** @description May be in double quotes. `idempotency_key` in the body can take its place. */
                "Idempotency-Key": components["schemas"]["IdempotencyKey"];
                /** @description `wait=N`: a duplicate waits up to N seconds for the first request's outcome. `balance`: a 201 or a 402 has the headers `Payonce-Balance` and `Payonce-Available`, for a client with the permission `read`. */
                Prefer?: string;
            };
            path?: never;
            cookie?: never;
        };
        /** @description JSON under any content type. Unknown and repeated fields are refused. At most 65536 bytes. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewHold"];
            };
        };
        responses: {
            /** @description Created */
            201: {
                headers: {
                    "Idempotent-Replayed": components["headers"]["Idempotent-Replayed"];
                    Location: components["headers"]["Location"];
                    "Payonce-Available": components["headers"]["Payonce-Available"];
                    "Payonce-Balance": components["headers"]["Payonce-Balance"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HoldRecord"];
                };
            };
            /** @description `invalid_request`, `idempotency_key_missing`, `idempotency_key_invalid`, `currency_mismatch` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `insufficient_funds`, `limit_exceeded`, `account_frozen`, `balance_limit` */
            402: {
                headers: {
                    "Idempotent-Replayed": components["headers"]["Idempotent-Replayed"];
                    "Payonce-Available": components["headers"]["Payonce-Available"];
                    "Payonce-Balance": components["headers"]["Payonce-Balance"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `account_not_found` */
            404: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `request_in_progress` */
            409: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `idempotency_key_reused` */
            422: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    capture: {
        parameters: {
            query?: never;
            header: {
                /** @description May be in double quotes. `idempotency_key` in the body can take its place. */
                "Idempotency-Key": components["schemas"]["IdempotencyKey"];
                /** @description `wait=N`: a duplicate waits up to N seconds for the first request's outcome. `balance`: a 201 or a 402 has the headers `Payonce-Balance` and `Payonce-Available`, for a client with the permission `read`. */
                Prefer?: string;
            };
            path: {
                /** @description The record's id. */
                id: components["schemas"]["PaymentId"];
            };
            cookie?: never;
        };
        /** @description JSON under any content type. Unknown and repeated fields are refused. At most 65536 bytes. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewCapture"];
            };
        };
        responses: {
            /** @description Created */
            201: {
                headers: {
                    "Idempotent-Replayed": components["headers"]["Idempotent-Replayed"];
                    Location: components["headers"]["Location"];
                    "Payonce-Available": components["headers"]["Payonce-Available"];
                    "Payonce-Balance": components["headers"]["Payonce-Balance"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["DebitRecord"] | components["schemas"]["TransferOutRecord"];
                };
            };
            /** @description `invalid_request`, `idempotency_key_missing`, `idempotency_key_invalid`, `currency_mismatch` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `hold_not_open`, `capture_exceeds_hold`, `account_frozen`, `balance_limit` */
            402: {
                headers: {
                    "Idempotent-Replayed": components["headers"]["Idempotent-Replayed"];
                    "Payonce-Available": components["headers"]["Payonce-Available"];
                    "Payonce-Balance": components["headers"]["Payonce-Balance"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `not_found`, `account_not_found` */
            404: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `request_in_progress` */
            409: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `idempotency_key_reused` */
            422: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    extend: {
        parameters: {
            query?: never;
            header: {
                /** @description May be in double quotes. `idempotency_key` in the body can take its place. */
                "Idempotency-Key": components["schemas"]["IdempotencyKey"];
                /** @description `wait=N`: a duplicate waits up to N seconds for the first request's outcome. `balance`: a 201 or a 402 has the headers `Payonce-Balance` and `Payonce-Available`, for a client with the permission `read`. */
                Prefer?: string;
            };
            path: {
                /** @description The record's id. */
                id: components["schemas"]["PaymentId"];
            };
            cookie?: never;
        };
        /** @description JSON under any content type. Unknown and repeated fields are refused. At most 65536 bytes. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewExtension"];
            };
        };
        responses: {
            /** @description Created */
            201: {
                headers: {
                    "Idempotent-Replayed": components["headers"]["Idempotent-Replayed"];
                    Location: components["headers"]["Location"];
                    "Payonce-Available": components["headers"]["Payonce-Available"];
                    "Payonce-Balance": components["headers"]["Payonce-Balance"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HoldExtensionRecord"];
                };
            };
            /** @description `invalid_request`, `idempotency_key_missing`, `idempotency_key_invalid` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `hold_not_open`, `insufficient_funds`, `limit_exceeded`, `account_frozen`, `balance_limit` */
            402: {
                headers: {
                    "Idempotent-Replayed": components["headers"]["Idempotent-Replayed"];
                    "Payonce-Available": components["headers"]["Payonce-Available"];
                    "Payonce-Balance": components["headers"]["Payonce-Balance"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `not_found` */
            404: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `request_in_progress` */
            409: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `idempotency_key_reused` */
            422: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    release: {
        parameters: {
            query?: never;
            header: {
                /** @description May be in double quotes. `idempotency_key` in the body can take its place. */
                "Idempotency-Key": components["schemas"]["IdempotencyKey"];
                /** @description `wait=N`: a duplicate waits up to N seconds for the first request's outcome. `balance`: a 201 or a 402 has the headers `Payonce-Balance` and `Payonce-Available`, for a client with the permission `read`. */
                Prefer?: string;
            };
            path: {
                /** @description The record's id. */
                id: components["schemas"]["PaymentId"];
            };
            cookie?: never;
        };
        /** @description JSON under any content type. Unknown and repeated fields are refused. At most 65536 bytes. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewRelease"];
            };
        };
        responses: {
            /** @description Created */
            201: {
                headers: {
                    "Idempotent-Replayed": components["headers"]["Idempotent-Replayed"];
                    Location: components["headers"]["Location"];
                    "Payonce-Available": components["headers"]["Payonce-Available"];
                    "Payonce-Balance": components["headers"]["Payonce-Balance"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ReleaseRecord"];
                };
            };
            /** @description `invalid_request`, `idempotency_key_missing`, `idempotency_key_invalid` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `hold_not_open` */
            402: {
                headers: {
                    "Idempotent-Replayed": components["headers"]["Idempotent-Replayed"];
                    "Payonce-Available": components["headers"]["Payonce-Available"];
                    "Payonce-Balance": components["headers"]["Payonce-Balance"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `not_found` */
            404: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `request_in_progress` */
            409: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `idempotency_key_reused` */
            422: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    listParked: {
        parameters: {
            query?: {
                /** @description Only this account's. */
                account?: components["schemas"]["AccountId"];
                /** @description Only those about this id of a provider's. */
                provider_id?: components["schemas"]["ProviderId"];
                /** @description The most items on a page. A page may hold fewer, or none. */
                limit?: number;
                /** @description The `next_cursor` of the page before. */
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ParkedEventList"];
                };
            };
            /** @description `invalid_request` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    getParked: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The parked event's id. */
                id: components["schemas"]["ParkedId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ParkedEvent"];
                };
            };
            /** @description `invalid_request` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `not_found` */
            404: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    dismissParked: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The parked event's id. */
                id: components["schemas"]["ParkedId"];
            };
            cookie?: never;
        };
        /** @description JSON under any content type. Unknown and repeated fields are refused. At most 65536 bytes. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["ParkedDismissal"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["WebhookResult"];
                };
            };
            /** @description `invalid_request` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `not_found` */
            404: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `request_in_progress` */
            409: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    retryParked: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The parked event's id. */
                id: components["schemas"]["ParkedId"];
            };
            cookie?: never;
        };
        /** @description JSON under any content type. Unknown and repeated fields are refused. At most 65536 bytes. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["ParkedRetry"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["WebhookResult"];
                };
            };
            /** @description `invalid_request` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `not_found` */
            404: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `request_in_progress` */
            409: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    findPayments: {
        parameters: {
            query?: {
                /** @description Lists this account's records, newest first. Required, unless `idempotency_key`, `reference`, `provider_id` or `parent` is given. */
                account?: components["schemas"]["AccountId"];
                /** @description Finds this key's record, and takes no other parameter. None means not yet. */
                idempotency_key?: components["schemas"]["IdempotencyKey"];
                /** @description Lists the records of a provider's payment, invoice, refund or dispute, oldest first. It takes no filter. */
                provider_id?: components["schemas"]["ProviderId"];
                /** @description Lists this record's children, oldest first. It takes no filter. */
                parent?: components["schemas"]["PaymentId"];
                /** @description Lists the records with this reference, oldest first. It takes no filter. */
                reference?: components["schemas"]["Reference"];
                /** @description Only those with this in their key, reference, description or a value of their metadata, in any letter case. */
                search?: string;
                /** @description One or more kinds, with commas between. */
                kind?: string;
                /** @description One or more statuses, with commas between. */
                status?: string;
                /** @description A UTC date or an RFC 3339 time, included. */
                from?: string;
                /** @description A UTC date or an RFC 3339 time, not included. */
                to?: string;
                /** @description The most items on a page. A page may hold fewer, or none. */
                limit?: number;
                /** @description The `next_cursor` of the page before. */
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["PaymentList"];
                };
            };
            /** @description `invalid_request`, `idempotency_key_invalid` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `account_not_found`, `not_found` */
            404: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `request_in_progress` */
            409: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    pay: {
        parameters: {
            query?: never;
            header: {
                /** @description May be in double quotes. `idempotency_key` in the body can take its place. */
                "Idempotency-Key": components["schemas"]["IdempotencyKey"];
                /** @description `wait=N`: a duplicate waits up to N seconds for the first request's outcome. `balance`: a 201 or a 402 has the headers `Payonce-Balance` and `Payonce-Available`, for a client with the permission `read`. */
                Prefer?: string;
            };
            path?: never;
            cookie?: never;
        };
        /** @description JSON under any content type. Unknown and repeated fields are refused. At most 65536 bytes. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewPayment"];
            };
        };
        responses: {
            /** @description Created */
            201: {
                headers: {
                    "Idempotent-Replayed": components["headers"]["Idempotent-Replayed"];
                    Location: components["headers"]["Location"];
                    "Payonce-Available": components["headers"]["Payonce-Available"];
                    "Payonce-Balance": components["headers"]["Payonce-Balance"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["DebitRecord"];
                };
            };
            /** @description `invalid_request`, `idempotency_key_missing`, `idempotency_key_invalid`, `currency_mismatch` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `insufficient_funds`, `limit_exceeded`, `account_frozen`, `balance_limit` */
            402: {
                headers: {
                    "Idempotent-Replayed": components["headers"]["Idempotent-Replayed"];
                    "Payonce-Available": components["headers"]["Payonce-Available"];
                    "Payonce-Balance": components["headers"]["Payonce-Balance"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `account_not_found` */
            404: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `request_in_progress` */
            409: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `idempotency_key_reused` */
            422: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    getPayment: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The record's id. */
                id: components["schemas"]["PaymentId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Payment"];
                };
            };
            /** @description `invalid_request` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `not_found` */
            404: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    refund: {
        parameters: {
            query?: never;
            header: {
                /** @description May be in double quotes. `idempotency_key` in the body can take its place. */
                "Idempotency-Key": components["schemas"]["IdempotencyKey"];
                /** @description `wait=N`: a duplicate waits up to N seconds for the first request's outcome. `balance`: a 201 or a 402 has the headers `Payonce-Balance` and `Payonce-Available`, for a client with the permission `read`. */
                Prefer?: string;
            };
            path: {
                /** @description The record's id. */
                id: components["schemas"]["PaymentId"];
            };
            cookie?: never;
        };
        /** @description JSON under any content type. Unknown and repeated fields are refused. At most 65536 bytes. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewRefund"];
            };
        };
        responses: {
            /** @description Created */
            201: {
                headers: {
                    "Idempotent-Replayed": components["headers"]["Idempotent-Replayed"];
                    Location: components["headers"]["Location"];
                    "Payonce-Available": components["headers"]["Payonce-Available"];
                    "Payonce-Balance": components["headers"]["Payonce-Balance"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RefundRecord"];
                };
            };
            /** @description `invalid_request`, `idempotency_key_missing`, `idempotency_key_invalid` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `refund_exceeds_payment`, `not_refundable`, `balance_limit`, `grant_limit` */
            402: {
                headers: {
                    "Idempotent-Replayed": components["headers"]["Idempotent-Replayed"];
                    "Payonce-Available": components["headers"]["Payonce-Available"];
                    "Payonce-Balance": components["headers"]["Payonce-Balance"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `not_found` */
            404: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `request_in_progress` */
            409: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `idempotency_key_reused` */
            422: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    transfer: {
        parameters: {
            query?: never;
            header: {
                /** @description May be in double quotes. `idempotency_key` in the body can take its place. */
                "Idempotency-Key": components["schemas"]["IdempotencyKey"];
                /** @description `wait=N`: a duplicate waits up to N seconds for the first request's outcome. `balance`: a 201 or a 402 has the headers `Payonce-Balance` and `Payonce-Available`, for a client with the permission `read`. */
                Prefer?: string;
            };
            path?: never;
            cookie?: never;
        };
        /** @description JSON under any content type. Unknown and repeated fields are refused. At most 65536 bytes. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewTransfer"];
            };
        };
        responses: {
            /** @description Created */
            201: {
                headers: {
                    "Idempotent-Replayed": components["headers"]["Idempotent-Replayed"];
                    Location: components["headers"]["Location"];
                    "Payonce-Available": components["headers"]["Payonce-Available"];
                    "Payonce-Balance": components["headers"]["Payonce-Balance"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TransferOutRecord"];
                };
            };
            /** @description `invalid_request`, `idempotency_key_missing`, `idempotency_key_invalid`, `currency_mismatch` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `insufficient_funds`, `account_frozen`, `balance_limit` */
            402: {
                headers: {
                    "Idempotent-Replayed": components["headers"]["Idempotent-Replayed"];
                    "Payonce-Available": components["headers"]["Payonce-Available"];
                    "Payonce-Balance": components["headers"]["Payonce-Balance"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `account_not_found` */
            404: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `request_in_progress` */
            409: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `idempotency_key_reused` */
            422: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    refundTransfer: {
        parameters: {
            query?: never;
            header: {
                /** @description May be in double quotes. `idempotency_key` in the body can take its place. */
                "Idempotency-Key": components["schemas"]["IdempotencyKey"];
                /** @description `wait=N`: a duplicate waits up to N seconds for the first request's outcome. `balance`: a 201 or a 402 has the headers `Payonce-Balance` and `Payonce-Available`, for a client with the permission `read`. */
                Prefer?: string;
            };
            path: {
                /** @description The record's id. */
                id: components["schemas"]["PaymentId"];
            };
            cookie?: never;
        };
        /** @description JSON under any content type. Unknown and repeated fields are refused. At most 65536 bytes. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewTransferRefund"];
            };
        };
        responses: {
            /** @description Created */
            201: {
                headers: {
                    "Idempotent-Replayed": components["headers"]["Idempotent-Replayed"];
                    Location: components["headers"]["Location"];
                    "Payonce-Available": components["headers"]["Payonce-Available"];
                    "Payonce-Balance": components["headers"]["Payonce-Balance"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TransferRefundInRecord"];
                };
            };
            /** @description `invalid_request`, `idempotency_key_missing`, `idempotency_key_invalid` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `refund_exceeds_payment`, `not_refundable`, `insufficient_funds`, `account_frozen`, `balance_limit` */
            402: {
                headers: {
                    "Idempotent-Replayed": components["headers"]["Idempotent-Replayed"];
                    "Payonce-Available": components["headers"]["Payonce-Available"];
                    "Payonce-Balance": components["headers"]["Payonce-Balance"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `not_found` */
            404: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `request_in_progress` */
            409: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `idempotency_key_reused` */
            422: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    withdraw: {
        parameters: {
            query?: never;
            header: {
                /** @description May be in double quotes. `idempotency_key` in the body can take its place. */
                "Idempotency-Key": components["schemas"]["IdempotencyKey"];
                /** @description `wait=N`: a duplicate waits up to N seconds for the first request's outcome. `balance`: a 201 or a 402 has the headers `Payonce-Balance` and `Payonce-Available`, for a client with the permission `read`. */
                Prefer?: string;
            };
            path?: never;
            cookie?: never;
        };
        /** @description JSON under any content type. Unknown and repeated fields are refused. At most 65536 bytes. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewWithdrawal"];
            };
        };
        responses: {
            /** @description Created */
            201: {
                headers: {
                    "Idempotent-Replayed": components["headers"]["Idempotent-Replayed"];
                    Location: components["headers"]["Location"];
                    "Payonce-Available": components["headers"]["Payonce-Available"];
                    "Payonce-Balance": components["headers"]["Payonce-Balance"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["WithdrawalRecord"];
                };
            };
            /** @description `invalid_request`, `idempotency_key_missing`, `idempotency_key_invalid`, `currency_mismatch` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `insufficient_funds`, `account_frozen` */
            402: {
                headers: {
                    "Idempotent-Replayed": components["headers"]["Idempotent-Replayed"];
                    "Payonce-Available": components["headers"]["Payonce-Available"];
                    "Payonce-Balance": components["headers"]["Payonce-Balance"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `account_not_found` */
            404: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `request_in_progress` */
            409: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `idempotency_key_reused` */
            422: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    refundWithdrawal: {
        parameters: {
            query?: never;
            header: {
                /** @description May be in double quotes. `idempotency_key` in the body can take its place. */
                "Idempotency-Key": components["schemas"]["IdempotencyKey"];
                /** @description `wait=N`: a duplicate waits up to N seconds for the first request's outcome. `balance`: a 201 or a 402 has the headers `Payonce-Balance` and `Payonce-Available`, for a client with the permission `read`. */
                Prefer?: string;
            };
            path: {
                /** @description The record's id. */
                id: components["schemas"]["PaymentId"];
            };
            cookie?: never;
        };
        /** @description JSON under any content type. Unknown and repeated fields are refused. At most 65536 bytes. */
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewWithdrawalRefund"];
            };
        };
        responses: {
            /** @description Created */
            201: {
                headers: {
                    "Idempotent-Replayed": components["headers"]["Idempotent-Replayed"];
                    Location: components["headers"]["Location"];
                    "Payonce-Available": components["headers"]["Payonce-Available"];
                    "Payonce-Balance": components["headers"]["Payonce-Balance"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["WithdrawalRefundRecord"];
                };
            };
            /** @description `invalid_request`, `idempotency_key_missing`, `idempotency_key_invalid` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unauthorized` */
            401: {
                headers: {
                    "WWW-Authenticate": components["headers"]["WWW-Authenticate"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `refund_exceeds_payment`, `not_refundable`, `balance_limit` */
            402: {
                headers: {
                    "Idempotent-Replayed": components["headers"]["Idempotent-Replayed"];
                    "Payonce-Available": components["headers"]["Payonce-Available"];
                    "Payonce-Balance": components["headers"]["Payonce-Balance"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `forbidden` */
            403: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `not_found` */
            404: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `request_in_progress` */
            409: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `idempotency_key_reused` */
            422: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    health: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Health"];
                };
            };
        };
    };
    describe: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["OpenApi"];
                };
            };
        };
    };
    explainProblem: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description A problem's `code`. */
                code: components["schemas"]["ProblemCode"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Explanation"];
                };
            };
            /** @description `not_found` */
            404: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    ready: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Health"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    deliverWebhook: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The source's name in the settings. */
                source: string;
            };
            cookie?: never;
        };
        /** @description The provider's own payload, signed as that provider signs. At most 1048576 bytes. */
        requestBody: {
            content: {
                "application/json": Record<string, never>;
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["WebhookResult"];
                    "text/plain": string;
                };
            };
            /** @description `invalid_request` */
            400: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `invalid_signature` */
            401: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `not_found` */
            404: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `request_in_progress` */
            409: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `too_large` */
            413: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `internal` */
            500: {
                headers: {
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description `unavailable` */
            503: {
                headers: {
                    "Retry-After": components["headers"]["Retry-After"];
                    "X-Request-Id": components["headers"]["X-Request-Id"];
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    onBalanceLow: {
        parameters: {
            query?: never;
            header: {
                /** @description The same on every try. */
                "webhook-id": components["schemas"]["EventId"];
                /** @description Of this try, in Unix seconds. */
                "webhook-timestamp": string;
                /** @description Standard Webhooks, one for each secret. */
                "webhook-signature": string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["BalanceLowEvent"];
            };
        };
        responses: {
            /** @description It is not sent again. */
            410: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Accepted. Answer so to a type that you do not know. */
            "2XX": {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description It is sent again, for three days. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
        };
    };
    onBalanceRecovered: {
        parameters: {
            query?: never;
            header: {
                /** @description The same on every try. */
                "webhook-id": components["schemas"]["EventId"];
                /** @description Of this try, in Unix seconds. */
                "webhook-timestamp": string;
                /** @description Standard Webhooks, one for each secret. */
                "webhook-signature": string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["BalanceRecoveredEvent"];
            };
        };
        responses: {
            /** @description It is not sent again. */
            410: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Accepted. Answer so to a type that you do not know. */
            "2XX": {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description It is sent again, for three days. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
        };
    };
    onGrantExpired: {
        parameters: {
            query?: never;
            header: {
                /** @description The same on every try. */
                "webhook-id": components["schemas"]["EventId"];
                /** @description Of this try, in Unix seconds. */
                "webhook-timestamp": string;
                /** @description Standard Webhooks, one for each secret. */
                "webhook-signature": string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["GrantExpiredEvent"];
            };
        };
        responses: {
            /** @description It is not sent again. */
            410: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Accepted. Answer so to a type that you do not know. */
            "2XX": {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description It is sent again, for three days. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
        };
    };
    onGrantExpiring: {
        parameters: {
            query?: never;
            header: {
                /** @description The same on every try. */
                "webhook-id": components["schemas"]["EventId"];
                /** @description Of this try, in Unix seconds. */
                "webhook-timestamp": string;
                /** @description Standard Webhooks, one for each secret. */
                "webhook-signature": string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["GrantExpiringEvent"];
            };
        };
        responses: {
            /** @description It is not sent again. */
            410: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Accepted. Answer so to a type that you do not know. */
            "2XX": {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description It is sent again, for three days. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
        };
    };
    onHoldExpired: {
        parameters: {
            query?: never;
            header: {
                /** @description The same on every try. */
                "webhook-id": components["schemas"]["EventId"];
                /** @description Of this try, in Unix seconds. */
                "webhook-timestamp": string;
                /** @description Standard Webhooks, one for each secret. */
                "webhook-signature": string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["HoldExpiredEvent"];
            };
        };
        responses: {
            /** @description It is not sent again. */
            410: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Accepted. Answer so to a type that you do not know. */
            "2XX": {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description It is sent again, for three days. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
        };
    };
    onLimitReached: {
        parameters: {
            query?: never;
            header: {
                /** @description The same on every try. */
                "webhook-id": components["schemas"]["EventId"];
                /** @description Of this try, in Unix seconds. */
                "webhook-timestamp": string;
                /** @description Standard Webhooks, one for each secret. */
                "webhook-signature": string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["LimitReachedEvent"];
            };
        };
        responses: {
            /** @description It is not sent again. */
            410: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Accepted. Answer so to a type that you do not know. */
            "2XX": {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description It is sent again, for three days. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
        };
    };
    onProviderDeposited: {
        parameters: {
            query?: never;
            header: {
                /** @description The same on every try. */
                "webhook-id": components["schemas"]["EventId"];
                /** @description Of this try, in Unix seconds. */
                "webhook-timestamp": string;
                /** @description Standard Webhooks, one for each secret. */
                "webhook-signature": string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ProviderDepositedEvent"];
            };
        };
        responses: {
            /** @description It is not sent again. */
            410: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Accepted. Answer so to a type that you do not know. */
            "2XX": {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description It is sent again, for three days. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
        };
    };
    onProviderReturned: {
        parameters: {
            query?: never;
            header: {
                /** @description The same on every try. */
                "webhook-id": components["schemas"]["EventId"];
                /** @description Of this try, in Unix seconds. */
                "webhook-timestamp": string;
                /** @description Standard Webhooks, one for each secret. */
                "webhook-signature": string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ProviderReturnedEvent"];
            };
        };
        responses: {
            /** @description It is not sent again. */
            410: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Accepted. Answer so to a type that you do not know. */
            "2XX": {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description It is sent again, for three days. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
        };
    };
    onProviderReversed: {
        parameters: {
            query?: never;
            header: {
                /** @description The same on every try. */
                "webhook-id": components["schemas"]["EventId"];
                /** @description Of this try, in Unix seconds. */
                "webhook-timestamp": string;
                /** @description Standard Webhooks, one for each secret. */
                "webhook-signature": string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ProviderReversedEvent"];
            };
        };
        responses: {
            /** @description It is not sent again. */
            410: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Accepted. Answer so to a type that you do not know. */
            "2XX": {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description It is sent again, for three days. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
        };
    };
    onTest: {
        parameters: {
            query?: never;
            header: {
                /** @description The same on every try. */
                "webhook-id": components["schemas"]["EventId"];
                /** @description Of this try, in Unix seconds. */
                "webhook-timestamp": string;
                /** @description Standard Webhooks, one for each secret. */
                "webhook-signature": string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["TestEvent"];
            };
        };
        responses: {
            /** @description It is not sent again. */
            410: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Accepted. Answer so to a type that you do not know. */
            "2XX": {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description It is sent again, for three days. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
        };
    };
    onTopUpDue: {
        parameters: {
            query?: never;
            header: {
                /** @description The same on every try. */
                "webhook-id": components["schemas"]["EventId"];
                /** @description Of this try, in Unix seconds. */
                "webhook-timestamp": string;
                /** @description Standard Webhooks, one for each secret. */
                "webhook-signature": string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["TopUpDueEvent"];
            };
        };
        responses: {
            /** @description It is not sent again. */
            410: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Accepted. Answer so to a type that you do not know. */
            "2XX": {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description It is sent again, for three days. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
        };
    };
}

export const routes = {
    listAccounts: ["GET", "/api/accounts"],
    openAccount: ["POST", "/api/accounts"],
    getAccount: ["GET", "/api/accounts/{id}"],
    amendAccount: ["PATCH", "/api/accounts/{id}"],
    setAllowance: ["PUT", "/api/accounts/{id}/allowances/{name}"],
    removeAllowance: ["DELETE", "/api/accounts/{id}/allowances/{name}"],
    listChanges: ["GET", "/api/accounts/{id}/changes"],
    listLimits: ["GET", "/api/accounts/{id}/limits"],
    getLimits: ["GET", "/api/accounts/{id}/limits/{spender}"],
    setLimits: ["PUT", "/api/accounts/{id}/limits/{spender}"],
    getTotals: ["GET", "/api/accounts/{id}/totals"],
    adjust: ["POST", "/api/adjustments"],
    batch: ["POST", "/api/batches"],
    deposit: ["POST", "/api/deposits"],
    expire: ["POST", "/api/deposits/{id}/expire"],
    listEvents: ["GET", "/api/events"],
    getEvent: ["GET", "/api/events/{id}"],
    resendEvent: ["POST", "/api/events/{id}/resend"],
    hold: ["POST", "/api/holds"],
    capture: ["POST", "/api/holds/{id}/capture"],
    extend: ["POST", "/api/holds/{id}/extend"],
    release: ["POST", "/api/holds/{id}/release"],
    listParked: ["GET", "/api/parked"],
    getParked: ["GET", "/api/parked/{id}"],
    dismissParked: ["POST", "/api/parked/{id}/dismiss"],
    retryParked: ["POST", "/api/parked/{id}/retry"],
    findPayments: ["GET", "/api/payments"],
    pay: ["POST", "/api/payments"],
    getPayment: ["GET", "/api/payments/{id}"],
    refund: ["POST", "/api/payments/{id}/refunds"],
    transfer: ["POST", "/api/transfers"],
    refundTransfer: ["POST", "/api/transfers/{id}/refunds"],
    withdraw: ["POST", "/api/withdrawals"],
    refundWithdrawal: ["POST", "/api/withdrawals/{id}/refunds"],
    health: ["GET", "/health"],
    describe: ["GET", "/openapi.json"],
    explainProblem: ["GET", "/problems/{code}"],
    ready: ["GET", "/ready"],
    deliverWebhook: ["POST", "/webhooks/{source}"],
} as const;
