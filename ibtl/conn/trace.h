/* SPDX-License-Identifier: GPL-2.0-only */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM ibtl_cm

#if !defined(IBTL_CONN_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define IBTL_CONN_TRACE_H

#include <linux/tracepoint.h>

#include "conn/state.h"

TRACE_EVENT(ibtl_cm_state,
	    TP_PROTO(u32 number, u64 guid, u64 sid, enum conn_state from, enum conn_state to),
	    TP_ARGS(number, guid, sid, from, to),
	    TP_STRUCT__entry(__field(u64, guid)
			     __field(u64, sid)
			     __field(u32, number)
			     __array(char, from, 16)
			     __array(char, to, 16)),
	    TP_fast_assign(__entry->guid = guid;
			   __entry->sid = sid;
			   __entry->number = number;
			   strscpy_pad(__entry->from, conn_state_name(from), sizeof(__entry->from));
			   strscpy_pad(__entry->to, conn_state_name(to), sizeof(__entry->to));),
	    TP_printk("connection=%u guid=%016llx service_id=0x%llx from=%s to=%s", __entry->number,
		      __entry->guid, __entry->sid, __entry->from, __entry->to)
);

#endif /* IBTL_CONN_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH conn
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
