"""What the endpoints share."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Query, Request

from app.api.offload import Offload
from app.api.waiting import LongPoller
from app.broker import Broker
from app.settings import Settings
from app.store.database import Database


@dataclass(frozen=True)
class Service:
    settings: Settings
    database: Database
    broker: Broker
    offload: Offload
    long_poller: LongPoller


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


ServiceDep = Annotated[Service, Depends(_service)]
Limit = Annotated[int, Query(ge=1, le=1000, description="The most items in the page.")]
Offset = Annotated[int, Query(ge=0, lt=2**31, description="How many newer items to skip.")]
