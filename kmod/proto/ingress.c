// SPDX-License-Identifier: GPL-2.0
/*
 * The hook takes only a packet that is beyond doubt a sink's: plain, whole UDP for
 * an address of the device that it came in on.  Any other goes on up the stack, which
 * judges it as ever, and may yet bring it to the sink.  So a VLAN's or a bond's packets
 * are taken at the upper device, and forwarded ones never.
 */
#include <linux/if_vlan.h>
#include <linux/inetdevice.h>
#include <linux/netfilter.h>
#include <net/addrconf.h>
#include <net/ip.h>
#include <net/ip6_checksum.h>

#include "ingress.h"
#include "intake.h"

struct sgen_ingress {
	struct list_head link;
	struct net *net;
	u32 users;
	struct notifier_block notifier;
	struct list_head hooks; /* under the RTNL */
};

struct sgen_hook {
	struct nf_hook_ops ops;
	struct list_head link;
	struct rcu_head rcu;
};

static LIST_HEAD(sgen_ingresses);
/* Over that list, and its entries' users */
static DEFINE_MUTEX(sgen_ingresses_lock);

struct sgen_ipv4_udp {
	struct iphdr ip;
	struct udphdr udp;
};

struct sgen_ipv6_udp {
	struct ipv6hdr ip;
	struct udphdr udp;
};

/* Under RCU */
static bool sgen_ingress_has_ipv4(const struct net_device *dev, __be32 address)
{
	struct in_device *in_dev = __in_dev_get_rcu(dev);
	const struct in_ifaddr *ifa;

	if (in_dev)
		in_dev_for_each_ifa_rcu(ifa, in_dev)
			if (ifa->ifa_local == address)
				return true;
	return false;
}

static bool sgen_ingress_has_ipv6(const struct net_device *dev, const struct in6_addr *address)
{
#if IS_ENABLED(CONFIG_IPV6)
	struct inet6_dev *idev = __in6_dev_get(dev);
	const struct inet6_ifaddr *ifa;

	if (idev)
		list_for_each_entry_rcu(ifa, &idev->addr_list, if_list)
			if (ipv6_addr_equal(&ifa->addr, address))
				return !(READ_ONCE(ifa->flags) & IFA_F_TENTATIVE);
#endif
	return false;
}

/* @ip_len is the length that the IP header gives, with its own. */
static bool sgen_ingress_read_udp(struct sgen_packet *packet, const struct udphdr *udp,
				  u32 header_len, u32 ip_len)
{
	packet->offset = header_len + sizeof(*udp);
	packet->len = ip_len - packet->offset;
	packet->port = ntohs(udp->dest);
	packet->source.port = ntohs(udp->source);
	packet->source.has_port = true;
	return ip_len >= packet->offset && ip_len <= packet->skb->len &&
	       ntohs(udp->len) == ip_len - header_len;
}

static bool sgen_ingress_read_ipv4(struct sgen_packet *packet, const struct sgen_ipv4_udp *headers)
{
	const struct iphdr *ip = &headers->ip;

	packet->source.family = SGEN_FAMILY_IPV4;
	memcpy(packet->source.ip, &ip->saddr, sizeof(ip->saddr));
	packet->destination = &ip->daddr;
	return ip->protocol == IPPROTO_UDP && ip->version == 4 && ip->ihl == sizeof(*ip) / 4 &&
	       !ip_is_fragment(ip) &&
	       sgen_ingress_read_udp(packet, &headers->udp, sizeof(*ip), ntohs(ip->tot_len)) &&
	       !ip_fast_csum(ip, sizeof(*ip) / 4) &&
	       sgen_ingress_has_ipv4(packet->skb->dev, ip->daddr);
}

static bool sgen_ingress_read_ipv6(struct sgen_packet *packet, const struct sgen_ipv6_udp *headers)
{
	const struct ipv6hdr *ip = &headers->ip;

	if (ip->nexthdr != IPPROTO_UDP || ip->version != 6 || !headers->udp.check ||
	    ipv6_addr_v4mapped(&ip->saddr))
		return false;
	sgen_address_set_ipv6(&packet->source, &ip->saddr, 0, packet->skb->dev->ifindex);
	packet->destination = &ip->daddr;
	return sgen_ingress_read_udp(packet, &headers->udp, sizeof(*ip),
				     sizeof(*ip) + ntohs(ip->payload_len)) &&
	       sgen_ingress_has_ipv6(packet->skb->dev, &ip->daddr);
}

/* @udp follows the IP header, which ends with its two addresses. */
static bool sgen_ingress_checksum_is_bad(const struct sgen_packet *packet, const struct udphdr *udp)
{
	u32 address_bytes = packet->source.family == SGEN_FAMILY_IPV4 ? 8 : 32;
	u32 start = packet->offset - sizeof(*udp), len = packet->len + sizeof(*udp);
	const struct sk_buff *skb = packet->skb;
	__wsum pseudo, sum;

	pseudo = csum_partial((const u8 *)udp - address_bytes, address_bytes,
			      csum_tcpudp_nofold(0, 0, len, IPPROTO_UDP, 0));
	if (skb->ip_summed == CHECKSUM_COMPLETE) {
		sum = csum_sub(skb->csum, csum_partial((const u8 *)udp - start, start, 0));
		/* Padding spoils the NIC's sum, so only one that fits is believed. */
		if (start + len == skb->len && !csum_fold(csum_add(sum, pseudo)))
			return false;
	}
	return csum_fold(skb_checksum(skb, start, len, pseudo));
}

/* The skb may be shared, so it is only ever read. */
static unsigned int sgen_ingress_hook(void *unused, struct sk_buff *skb,
				      const struct nf_hook_state *state)
{
	struct sgen_packet packet = { .skb = skb };
	const struct udphdr *udp = NULL;
	struct sgen_ipv6_udp room;
	struct sgen_intake *intake;

	if (skb->pkt_type != PACKET_HOST || skb_vlan_tag_present(skb))
		return NF_ACCEPT;
	if (skb->protocol == htons(ETH_P_IP)) {
		const struct sgen_ipv4_udp *v4 = skb_header_pointer(skb, 0, sizeof(*v4), &room);

		if (v4 && sgen_ingress_read_ipv4(&packet, v4))
			udp = &v4->udp;
	} else if (skb->protocol == htons(ETH_P_IPV6)) {
		const struct sgen_ipv6_udp *v6 = skb_header_pointer(skb, 0, sizeof(*v6), &room);

		if (v6 && sgen_ingress_read_ipv6(&packet, v6))
			udp = &v6->udp;
	}
	intake = udp ? sgen_intake_find(skb->dev, &packet) : NULL;
	if (!intake)
		return NF_ACCEPT;

	if (udp->check && !skb_csum_unnecessary(skb))
		packet.bad_checksum = sgen_ingress_checksum_is_bad(&packet, udp);
	if (!sgen_intake_count(intake, &packet))
		return NF_ACCEPT;
	if (packet.bad_checksum)
		kfree_skb_reason(skb, SKB_DROP_REASON_UDP_CSUM);
	else
		consume_skb(skb);
	return NF_STOLEN;
}

static int sgen_ingress_register(struct sgen_ingress *ingress, struct sgen_hook *hook)
{
#ifdef CONFIG_NETFILTER_INGRESS
	return nf_register_net_hook(ingress->net, &hook->ops);
#else
	return -EOPNOTSUPP;
#endif
}

static void sgen_ingress_unregister(struct sgen_ingress *ingress, struct sgen_hook *hook)
{
#ifdef CONFIG_NETFILTER_INGRESS
	nf_unregister_net_hook(ingress->net, &hook->ops);
#endif
}

/* A device that cannot be hooked is not refused for that: its packets come by the stack. */
static void sgen_ingress_add_device(struct sgen_ingress *ingress, struct net_device *dev)
{
	struct sgen_hook *hook = kzalloc(sizeof(*hook), GFP_KERNEL);

	if (!hook)
		return;
	/* Last, so that nftables' own ingress chains still see the packets */
	hook->ops = (struct nf_hook_ops){ .hook = sgen_ingress_hook,
					  .dev = dev,
					  .pf = NFPROTO_NETDEV,
					  .hooknum = NF_NETDEV_INGRESS,
					  .priority = INT_MAX };
	if (sgen_ingress_register(ingress, hook))
		kfree(hook);
	else
		list_add_tail(&hook->link, &ingress->hooks);
}

static void sgen_ingress_remove_device(struct sgen_ingress *ingress, struct net_device *dev)
{
	struct sgen_hook *hook;

	list_for_each_entry(hook, &ingress->hooks, link) {
		if (hook->ops.dev != dev)
			continue;
		sgen_ingress_unregister(ingress, hook);
		list_del(&hook->link);
		kfree_rcu(hook, rcu);
		return;
	}
}

/* Registering this tells it of the devices that are there, and unregistering of their end. */
static int sgen_ingress_notify(struct notifier_block *notifier, unsigned long event, void *info)
{
	struct sgen_ingress *ingress = container_of(notifier, struct sgen_ingress, notifier);

	if (event == NETDEV_REGISTER)
		sgen_ingress_add_device(ingress, netdev_notifier_info_to_dev(info));
	else if (event == NETDEV_UNREGISTER)
		sgen_ingress_remove_device(ingress, netdev_notifier_info_to_dev(info));
	return NOTIFY_DONE;
}

static struct sgen_ingress *sgen_ingress_of(const struct net *net)
{
	struct sgen_ingress *ingress;

	lockdep_assert_held(&sgen_ingresses_lock);
	list_for_each_entry(ingress, &sgen_ingresses, link)
		if (ingress->net == net)
			return ingress;
	return NULL;
}

static struct sgen_ingress *sgen_ingress_create(struct net *net)
{
	struct sgen_ingress *ingress = kzalloc(sizeof(*ingress), GFP_KERNEL);
	int err;

	if (!ingress)
		return ERR_PTR(-ENOMEM);
	ingress->net = net;
	ingress->notifier.notifier_call = sgen_ingress_notify;
	INIT_LIST_HEAD(&ingress->hooks);
	err = register_netdevice_notifier_net(net, &ingress->notifier);
	if (err) {
		kfree(ingress);
		return ERR_PTR(err);
	}
	list_add(&ingress->link, &sgen_ingresses);
	return ingress;
}

int sgen_ingress_get(struct net *net)
{
	struct sgen_ingress *ingress;

	mutex_lock(&sgen_ingresses_lock);
	ingress = sgen_ingress_of(net) ?: sgen_ingress_create(net);
	if (!IS_ERR(ingress))
		ingress->users++;
	mutex_unlock(&sgen_ingresses_lock);
	return PTR_ERR_OR_ZERO(ingress);
}

void sgen_ingress_put(struct net *net)
{
	struct sgen_ingress *ingress;

	mutex_lock(&sgen_ingresses_lock);
	ingress = sgen_ingress_of(net);
	if (!--ingress->users) {
		unregister_netdevice_notifier_net(net, &ingress->notifier);
		list_del(&ingress->link);
		kfree(ingress);
	}
	mutex_unlock(&sgen_ingresses_lock);
}
