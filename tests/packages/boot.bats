#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only

load ../guest

@test "the packaged module, sample and ibtlstat work together" {
	holds /sys/module/ibtl/version 7.8.9
	add_device rxe0 rxe eth0
	insmod /opt/watch/ibt_watch.ko
	logged "ibt_watch: $(guid_of rxe0) port 1: active"
	same "$(/usr/bin/ibtlstat clients rxe0 --json | jq -r '.[].client')" ibt_watch
}
