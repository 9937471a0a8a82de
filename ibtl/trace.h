/* SPDX-License-Identifier: GPL-2.0-only */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM ibtl

#if !defined(IBTL_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define IBTL_TRACE_H

#include <linux/tracepoint.h>
#include <rdma/ib_verbs.h>

/*
 * Every name is copied into the record, since tracing refuses a pointer into
 * another module. It goes in a dynamic array, because the arguments of
 * __assign_str() differ between kernels.
 */
TRACE_EVENT(ibtl_ib_event,
	    TP_PROTO(u32 hca, u32 port, enum ib_event_type event),
	    TP_ARGS(hca, port, event),
	    TP_STRUCT__entry(__field(u32, hca)
			     __field(u32, port)
			     __field(u32, event)
			     __dynamic_array(char, name, strlen(ib_event_msg(event)) + 1)),
	    TP_fast_assign(__entry->hca = hca;
			   __entry->port = port;
			   __entry->event = event;
			   memcpy(__get_dynamic_array(name), ib_event_msg(event),
				  __get_dynamic_array_len(name));),
	    TP_printk("hca=%u port=%u event=%u (%s)", __entry->hca, __entry->port, __entry->event,
		      __get_str(name))
);

TRACE_EVENT(ibtl_refresh,
	    TP_PROTO(u32 hca, u32 port, u64 generation, int err, u32 events, u32 changes),
	    TP_ARGS(hca, port, generation, err, events, changes),
	    TP_STRUCT__entry(__field(u64, generation)
			     __field(u32, hca)
			     __field(u32, port)
			     __field(int, err)
			     __field(u32, events)
			     __field(u32, changes)),
	    TP_fast_assign(__entry->generation = generation;
			   __entry->hca = hca;
			   __entry->port = port;
			   __entry->err = err;
			   __entry->events = events;
			   __entry->changes = changes;),
	    TP_printk("hca=%u port=%u generation=%llu err=%d events=0x%x changes=0x%x",
		      __entry->hca, __entry->port, __entry->generation, __entry->err,
		      __entry->events, __entry->changes)
);

TRACE_EVENT(ibtl_deliver,
	    TP_PROTO(const char *client, u64 guid, u32 port, u32 code, u64 ns),
	    TP_ARGS(client, guid, port, code, ns),
	    TP_STRUCT__entry(__field(u64, guid)
			     __field(u64, ns)
			     __field(u32, port)
			     __field(u32, code)
			     __dynamic_array(char, client, strlen(client) + 1)),
	    TP_fast_assign(__entry->guid = guid;
			   __entry->ns = ns;
			   __entry->port = port;
			   __entry->code = code;
			   memcpy(__get_dynamic_array(client), client, strlen(client) + 1);),
	    TP_printk("guid=%016llx port=%u code=0x%x ns=%llu client=%s", __entry->guid,
		      __entry->port, __entry->code, __entry->ns, __get_str(client))
);

DECLARE_EVENT_CLASS(ibtl_handle,
		    TP_PROTO(const char *client, u64 guid, u32 status),
		    TP_ARGS(client, guid, status),
		    TP_STRUCT__entry(__field(u64, guid)
				     __field(u32, status)
				     __dynamic_array(char, client, strlen(client) + 1)),
		    TP_fast_assign(__entry->guid = guid;
				   __entry->status = status;
				   memcpy(__get_dynamic_array(client), client,
					  strlen(client) + 1);),
		    TP_printk("guid=%016llx status=%u client=%s", __entry->guid, __entry->status,
			      __get_str(client))
);

DEFINE_EVENT(ibtl_handle, ibtl_open,
	     TP_PROTO(const char *client, u64 guid, u32 status),
	     TP_ARGS(client, guid, status)
);

DEFINE_EVENT(ibtl_handle, ibtl_close,
	     TP_PROTO(const char *client, u64 guid, u32 status),
	     TP_ARGS(client, guid, status)
);

#endif /* IBTL_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
