/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_CONN_STATE_H
#define IBTL_CONN_STATE_H

/* They follow ib_cm's, as far as its events have been handled. */
enum conn_state {
	CONN_IDLE,		/* no message has been sent or handled */
	CONN_REQ_SENT,
	CONN_REQ_RCVD,
	CONN_REP_SENT,
	CONN_REP_RCVD,
	CONN_ESTABLISHED,
	CONN_DREQ_SENT,
	CONN_DREQ_RCVD,
	CONN_TIMEWAIT,
	CONN_SIDR_REQ_SENT,
	CONN_SIDR_REQ_RCVD,
	CONN_CLOSED,		/* it has no id any more */
};

const char *conn_state_name(enum conn_state state);

#endif /* IBTL_CONN_STATE_H */
