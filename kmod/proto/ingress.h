/* SPDX-License-Identifier: GPL-2.0 */
/* A hook on each device of a namespace, for as long as that has a driver-datapath sink */
#ifndef SGEN_PROTO_INGRESS_H
#define SGEN_PROTO_INGRESS_H

struct net;

/* The caller holds @net until it has put it.  Both take the RTNL. */
int sgen_ingress_get(struct net *net);
void sgen_ingress_put(struct net *net);

#endif
