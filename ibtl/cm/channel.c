// SPDX-License-Identifier: GPL-2.0-only
/* What a connection manager keeps with a channel. */

#include "verbs/channel.h"

/* A waiter may free the channel as soon as the lock is free, before mutex_unlock() has returned. */
static void lock_cm(struct ibtl_channel *chan)
{
	kref_get(&chan->res.ref);
	mutex_lock(&chan->cm_lock);
}

static void unlock_cm(struct ibtl_channel *chan)
{
	mutex_unlock(&chan->cm_lock);
	ibtl_resource_put(&chan->res);
}

ibt_tran_srv_t ibtl_cm_get_chan_type(ibt_channel_hdl_t chan)
{
	return chan ? chan->transport : 0;
}

void ibtl_cm_set_chan_private(ibt_channel_hdl_t chan, void *priv)
{
	might_sleep();
	if (!chan)
		return;

	lock_cm(chan);
	WRITE_ONCE(chan->cm_priv, priv);
	if (!priv)
		wake_up_all(&chan->cm_gone);
	unlock_cm(chan);
}

void *ibtl_cm_get_chan_private(ibt_channel_hdl_t chan)
{
	void *priv;

	might_sleep();
	if (!chan)
		return NULL;

	lock_cm(chan);
	priv = chan->cm_priv;
	if (!priv)
		unlock_cm(chan);
	return priv;
}

void ibtl_cm_release_chan_private(ibt_channel_hdl_t chan)
{
	might_sleep();
	if (chan)
		unlock_cm(chan);
}

void ibtl_cm_wait_chan_private(ibt_channel_hdl_t chan)
{
	might_sleep();
	if (!chan)
		return;

	lock_cm(chan);
	while (chan->cm_priv) {
		mutex_unlock(&chan->cm_lock);
		wait_event(chan->cm_gone, !READ_ONCE(chan->cm_priv));
		mutex_lock(&chan->cm_lock);
	}
	unlock_cm(chan);
}
