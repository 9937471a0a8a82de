// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes one allocation fail in the init function of the next module to load.
 * fail-nth alone would have to go through the loader's own hundreds first.
 */

#include <linux/module.h>
#include <linux/tracepoint.h>

static uint nth;
module_param(nth, uint, 0644);
MODULE_PARM_DESC(nth, "Which one; it is 0 afterwards if the function got that far");

static void on_start(void *data, initcall_t init)
{
	current->fail_nth = nth;
}

static void on_finish(void *data, initcall_t init, int result)
{
	nth = xchg(&current->fail_nth, 0);
}

static void hook(struct tracepoint *point, void *on)
{
	void *probe = !strcmp(point->name, "initcall_start") ? (void *)on_start :
		      !strcmp(point->name, "initcall_finish") ? (void *)on_finish : NULL;

	if (probe && on)
		WARN_ON(tracepoint_probe_register(point, probe, NULL));
	else if (probe)
		tracepoint_probe_unregister(point, probe, NULL);
}

static int __init starver_init(void)
{
	for_each_kernel_tracepoint(hook, THIS_MODULE);
	return 0;
}
module_init(starver_init);

static void __exit starver_exit(void)
{
	for_each_kernel_tracepoint(hook, NULL);
	tracepoint_synchronize_unregister();
}
module_exit(starver_exit);

MODULE_DESCRIPTION("Fails an allocation while a module starts");
MODULE_LICENSE("GPL");
