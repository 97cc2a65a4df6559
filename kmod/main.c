// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

#include "configfs.h"
#include "core/version.h"
#include "flow.h"

static int __init sgen_init(void)
{
	int err;

	err = sgen_netns_init();
	if (err)
		return err;
	err = sgen_files_init();
	if (err)
		goto exit_netns;
	err = sgen_streams_init();
	if (err)
		goto exit_files;
	err = sgen_flows_init();
	if (err)
		goto exit_streams;
	err = sgen_configfs_init();
	if (err)
		goto exit_flows;
	return 0;

exit_flows:
	sgen_flows_exit();
exit_streams:
	sgen_streams_exit();
exit_files:
	sgen_files_exit();
exit_netns:
	sgen_netns_exit();
	return err;
}

/* Each flow's directory pins the module, so none is left by now. */
static void __exit sgen_exit(void)
{
	sgen_configfs_exit();
	sgen_flows_exit();
	/* No softirq is still in a hook, and every intake has been freed. */
	synchronize_net();
	rcu_barrier();
	sgen_streams_exit();
	sgen_files_exit();
	sgen_netns_exit();
}

module_init(sgen_init);
module_exit(sgen_exit);

MODULE_DESCRIPTION("Send and sink socket traffic from kernel threads");
MODULE_LICENSE("GPL");
MODULE_VERSION(SGEN_VERSION);
