/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Any question to the subnet administrator (SA) of an InfiniBand port. ibtl_sa.ko has these calls.
 * Include <ibtl/ibmf.h>, which has their statuses. Each ignores its flags, and gives
 * IBMF_INVALID_ARG for a NULL pointer and IBMF_BAD_HANDLE for a session that is not open.
 */
#ifndef _IBTL_IBMF_SAA_H
#define _IBTL_IBMF_SAA_H

#include <linux/module.h>
#include <ibtl/sa_record.h>

typedef u64 ib_smkey_t;
typedef struct ibmf_saa_handle *ibmf_saa_handle_t;

/* For one port. */
#define IBMF_SAA_MAX_SESSIONS	100

#define IBMF_SAA_PKEY_WC	0
#define IBMF_SAA_MTU_WC		0

#define IBMF_SAA_EVENT_STATUS_MASK_PRODUCER_CA		0x1
#define IBMF_SAA_EVENT_STATUS_MASK_PRODUCER_SWITCH	0x2
#define IBMF_SAA_EVENT_STATUS_MASK_PRODUCER_ROUTER	0x4
#define IBMF_SAA_EVENT_STATUS_MASK_PRODUCER_SM		0x8

typedef enum {
	IBMF_SAA_EVENT_GID_AVAILABLE		= 0,
	IBMF_SAA_EVENT_GID_UNAVAILABLE		= 1,
	IBMF_SAA_EVENT_MCG_CREATED		= 2,
	IBMF_SAA_EVENT_MCG_DELETED		= 3,
	IBMF_SAA_EVENT_CAP_MASK_CHG		= 4,
	IBMF_SAA_EVENT_SYS_IMG_GUID_CHG		= 5,
	IBMF_SAA_EVENT_SUBSCRIBER_STATUS_CHG	= 6,
} ibmf_saa_subnet_event_t;

/**
 * struct ibmf_saa_event_details - what an event is about; the other members are zero
 * @ie_gid: the port or the group that came or went
 * @ie_sysimg_guid: the new system image GUID of @ie_lid
 * @ie_capability_mask: the new capabilities of @ie_lid
 * @ie_lid: the port that changed
 * @ie_producer_event_status_mask: with %IBMF_SAA_EVENT_SUBSCRIBER_STATUS_CHG, the kinds of node
 *	whose notices now come
 */
struct ibmf_saa_event_details {
	ib_gid_t ie_gid;
	ib_guid_t ie_sysimg_guid;
	u32 ie_capability_mask;
	ib_lid_t ie_lid;
	u8 ie_producer_event_status_mask;
};

typedef struct ibmf_saa_event_details ibmf_saa_event_details_t;

typedef void (*ibmf_saa_subnet_event_cb_t)(ibmf_saa_handle_t hdl, ibmf_saa_subnet_event_t event,
					   ibmf_saa_event_details_t *details, void *arg);

typedef struct ibmf_saa_subnet_event_args {
	ibmf_saa_subnet_event_cb_t is_event_callback;
	void *is_event_callback_arg;
} ibmf_saa_subnet_event_args_t;

/**
 * ibmf_sa_session_open() - begin a session with a port's SA
 * @port_guid: the port
 * @sm_key: goes into each request
 * @events: NULL, or a callback for the subnet's notices. It runs in a thread, may sleep, and may
 *	be called before this returns
 * @version: %IBMF_VERSION
 * @flags: ignored
 * @hdlp: receives the session
 *
 * If the calling module is unloaded first, ibtl logs that and closes the session.
 *
 * Context: Sleeps, but waits for no reply.
 * Return: %IBMF_SUCCESS, %IBMF_BAD_VERSION, %IBMF_BAD_PORT (no active InfiniBand port has that
 * GUID), %IBMF_NOT_SUPPORTED (the port has no SA), %IBMF_BUSY (%IBMF_SAA_MAX_SESSIONS are open), or
 * %IBMF_NO_MEMORY.
 */
int ibmf_sa_session_open(ib_guid_t port_guid, ib_smkey_t sm_key,
			 ibmf_saa_subnet_event_args_t *events, uint_t version, uint_t flags,
			 ibmf_saa_handle_t *hdlp);

/* A direct call comes here, so that ibtl knows the calling module. */
int __ibmf_sa_session_open(ib_guid_t port_guid, ib_smkey_t sm_key,
			   ibmf_saa_subnet_event_args_t *events, uint_t version, uint_t flags,
			   ibmf_saa_handle_t *hdlp, struct module *owner);
#define ibmf_sa_session_open(...) __ibmf_sa_session_open(__VA_ARGS__, THIS_MODULE)

/**
 * ibmf_sa_session_close() - end a session
 * @hdlp: the session; set to NULL on success
 * @flags: ignored
 *
 * Context: Sleeps, and waits for the session's requests and callbacks.
 * Return: %IBMF_SUCCESS, or %IBMF_BUSY (the caller is one of those callbacks, or one waits for it).
 */
int ibmf_sa_session_close(ibmf_saa_handle_t *hdlp, uint_t flags);

typedef enum {
	IBMF_SAA_RETRIEVE	= 0,
	IBMF_SAA_UPDATE		= 1,
	IBMF_SAA_DELETE		= 2,
} ibmf_saa_access_type_t;

typedef void (*ibmf_saa_cb_t)(void *arg, size_t length, char *result, int status);

/**
 * struct ibmf_saa_access_args - a request
 * @sq_attr_id: the kind of record, such as %SA_NODERECORD_ATTRID
 * @sq_access_type: to fetch the table of matching records, or to set or delete one
 * @sq_component_mask: the members of the template that count
 * @sq_template: a record; NULL for one of zeros
 * @sq_template_length: only for a kind that has no type in <ibtl/sa_record.h>. Its template and
 *	its result are the bytes of the wire; the template has 200 at most
 * @sq_callback: NULL to wait. Else it gets the outcome, once, in a thread
 * @sq_callback_arg: passed to it
 */
struct ibmf_saa_access_args {
	u16 sq_attr_id;
	ibmf_saa_access_type_t sq_access_type;
	u64 sq_component_mask;
	void *sq_template;
	size_t sq_template_length;
	ibmf_saa_cb_t sq_callback;
	void *sq_callback_arg;
};

typedef struct ibmf_saa_access_args ibmf_saa_access_args_t;

/**
 * ibmf_sa_access() - fetch, set or delete records
 * @hdl: the session
 * @args: the request; it is copied
 * @flags: ignored
 * @length: receives the size of the result. It is 0 for an empty table, a deletion or a failure
 * @result: receives an array of records for kvfree(), or NULL. With a callback, that gets them
 *
 * Members of groups cannot be set or deleted, since other users of the port share them: use
 * ibt_join_mcg().
 *
 * Context: Sleeps for up to 10 s. With a callback it does not sleep.
 * Return: %IBMF_SUCCESS; %IBMF_TRANS_TIMEOUT (the SA is silent, or stays busy);
 * %IBMF_BAD_PORT_STATE (the port is not active); %IBMF_REQ_INVALID (also once the HCA has gone);
 * %IBMF_NO_MEMORY; %IBMF_BAD_SIZE (a template that is too long, or a malformed reply); or the SA's
 * refusal: %IBMF_NO_RESOURCES, %IBMF_NO_RECORDS, %IBMF_TOO_MANY_RECORDS, %IBMF_INVALID_GID,
 * %IBMF_INSUFF_COMPS, %IBMF_UNSUPP_METHOD, %IBMF_UNSUPP_METHOD_ATTR or %IBMF_INVALID_FIELD.
 */
int ibmf_sa_access(ibmf_saa_handle_t hdl, ibmf_saa_access_args_t *args, uint_t flags,
		   size_t *length, void **result);

/**
 * ibmf_saa_gid_to_pathrecords() - fetch the paths between two GIDs
 * @hdl: the session
 * @sgid: where they start
 * @dgid: where they end
 * @pkey: their partition, or %IBMF_SAA_PKEY_WC for any
 * @mtu: their least MTU, or %IBMF_SAA_MTU_WC
 * @reversible: they must work both ways
 * @count: how many are wanted, from 1 on; the SA gives 127 at most. Receives how many came
 * @flags: ignored
 * @length: receives their size
 * @result: receives them, for kvfree(); or NULL
 *
 * Context: Sleeps for up to 10 s.
 * Return: As ibmf_sa_access().
 */
int ibmf_saa_gid_to_pathrecords(ibmf_saa_handle_t hdl, ib_gid_t sgid, ib_gid_t dgid, ib_pkey_t pkey,
				ib_mtu_t mtu, bool reversible, u8 *count, uint_t flags,
				size_t *length, sa_path_record_t **result);

/**
 * ibmf_saa_paths_from_gid() - fetch one path to each port of the subnet
 * @hdl: the session
 * @sgid: where they start
 * @pkey: their partition, or %IBMF_SAA_PKEY_WC
 * @reversible: they must work both ways
 * @flags: ignored
 * @count: receives their number
 * @length: receives their size
 * @result: receives them, for kvfree(); or NULL
 *
 * Context: Sleeps for up to 10 s.
 * Return: As ibmf_sa_access().
 */
int ibmf_saa_paths_from_gid(ibmf_saa_handle_t hdl, ib_gid_t sgid, ib_pkey_t pkey, bool reversible,
			    uint_t flags, uint_t *count, size_t *length, sa_path_record_t **result);

/**
 * ibmf_saa_name_to_service_record() - fetch the services of a name
 * @hdl: the session
 * @name: of 63 bytes at most, else %IBMF_REQ_INVALID
 * @pkey: their P_Key, or %IBMF_SAA_PKEY_WC
 * @flags: ignored
 * @count: receives their number
 * @length: receives their size
 * @result: receives them, for kvfree(); or NULL
 *
 * Context: Sleeps for up to 10 s.
 * Return: As ibmf_sa_access().
 */
int ibmf_saa_name_to_service_record(ibmf_saa_handle_t hdl, char *name, ib_pkey_t pkey, uint_t flags,
				    uint_t *count, size_t *length, sa_service_record_t **result);

/**
 * ibmf_saa_id_to_service_record() - fetch the services of an ID
 * @hdl: the session
 * @id: the service ID
 * @pkey: their P_Key, or %IBMF_SAA_PKEY_WC
 * @flags: ignored
 * @count: receives their number
 * @length: receives their size
 * @result: receives them, for kvfree(); or NULL
 *
 * Context: Sleeps for up to 10 s.
 * Return: As ibmf_sa_access().
 */
int ibmf_saa_id_to_service_record(ibmf_saa_handle_t hdl, ib_svc_id_t id, ib_pkey_t pkey,
				  uint_t flags, uint_t *count, size_t *length,
				  sa_service_record_t **result);

/**
 * ibmf_saa_update_service_record() - set or delete a service record
 * @hdl: the session
 * @record: its ID, GID, P_Key and key name it. A lease of 0 is indefinite
 * @how: %IBMF_SAA_UPDATE or %IBMF_SAA_DELETE
 * @flags: ignored
 *
 * ibtl does not set it again when the subnet manager restarts; ibt_bind_service() does.
 *
 * Context: Sleeps for up to 10 s.
 * Return: As ibmf_sa_access().
 */
int ibmf_saa_update_service_record(ibmf_saa_handle_t hdl, sa_service_record_t *record,
				   ibmf_saa_access_type_t how, uint_t flags);

#endif /* _IBTL_IBMF_SAA_H */
