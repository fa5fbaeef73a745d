from browsercrawl.crawl.frontier.hosts import HostQueues
from browsercrawl.ledger.judgements import Lane, QueueId
from browsercrawl.profile.profile import Politeness
from tests.loops import run


def test_hosts_that_share_an_address_are_worked_off_few_at_a_time():
    """Or each page would need a new browser context."""

    async def order_of_pages():
        queues = HostQueues(str, Politeness(pages_per_address=2))
        for number in range(10):
            queues.host(str(number)).addresses = ["192.0.2.1"]
        queues.offer(QueueId(number, Lane.PAGE) for number in range(10))
        order, slots = [], []
        while len(order) < 40:
            while queue := queues.next([Lane.PAGE]):
                if order.count(queue.id.host_id) < 4 and not queues.park_if_address_is_full(queue):
                    slots.append(queues.occupy(queue))
                    order.append(queue.id.host_id)
            assert slots
            while slots:
                queues.vacate(slots.pop(0))
                for _ in range(10):  # the tabs are busy, so only embeds may start
                    assert queues.next([Lane.EMBED]) is None
        return order

    order = run(order_of_pages())
    unfinished = [len(set(order[:place]) & set(order[place:])) for place in range(40)]
    assert max(unfinished) == 2
