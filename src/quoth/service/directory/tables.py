"""One directory's users and groups, as the storage that scim2-server asks for."""

from collections.abc import Iterator
from typing import Any

import scim2_models as scim
from scim2_models import (
    Resource,
    ResourceType,
    ScimFilter,
    SearchRequest,
)
from scim2_models.path import CompareOperator, Comparison
from scim2_server.storage import ScimStorage, SearchPage
from sqlalchemy.orm import Session

from quoth.base.sequences import in_groups
from quoth.platform.store.tables.identity import Directory
from quoth.service.directory.groups import Groups
from quoth.service.directory.resources import Collection
from quoth.service.directory.users import Users

PAGE = 200
MAX_FILTER_CHARACTERS = 1000


class Tables(ScimStorage):
    """No version is checked, as a change holds the writers' lock from its first read."""

    def __init__(self, db: Session, directory: Directory) -> None:
        self._db = db
        self.groups = Groups(db, directory)
        self._collections: dict[str | None, Collection] = {"User": Users(db, directory), "Group": self.groups}

    def get(
        self, resource_type: ResourceType, resource_id: str, *, response_parameters: object = None
    ) -> Resource[Any]:
        found: list[Resource[Any]] = self._collections[resource_type.name].load([resource_id])
        if not found:
            raise scim.NotFoundException(detail=f"There is no such {resource_type.name}.")
        return found[0]

    def search(
        self,
        resource_types: list[ResourceType],
        search_request: SearchRequest[Any],
        *,
        position: object = None,
    ) -> SearchPage:
        found = [
            (collection, resource_id)
            for collection in (self._collections[each.name] for each in resource_types)
            for resource_id in self._matching(collection, search_request.filter)
        ]
        page = found[search_request.start_index_0 or 0 :][: search_request.count]
        resources = [
            resource
            for collection in self._collections.values()
            for resource in collection.load([each for owner, each in page if owner is collection])
        ]
        return SearchPage(len(found), resources)

    def create(self, resource_type: ResourceType, resource: Resource[Any]) -> Resource[Any]:
        return self.get(resource_type, self._collections[resource_type.name].create(resource))

    def update(
        self, resource_type: ResourceType, resource: Resource[Any], *, expected_version: object = None
    ) -> Resource[Any]:
        collection = self._collections[resource_type.name]
        collection.update(resource)
        # Someone who is in another organisation too has gone from this one on being deactivated.
        return next(iter(collection.load([str(resource.id)])), resource)

    def delete(
        self, resource_type: ResourceType, resource_id: str, *, expected_version: object = None
    ) -> None:
        self._collections[resource_type.name].delete(resource_id)

    def _matching(self, collection: Collection, wanted: ScimFilter[Any] | None) -> Iterator[str]:
        query = collection.ids
        if wanted is None:
            yield from self._db.scalars(query)
            return
        if len(str(wanted)) > MAX_FILTER_CHARACTERS:
            raise scim.InvalidFilterException(detail=f"A filter may have {MAX_FILTER_CHARACTERS} characters.")
        # Providers look each person up before they send them, so that must not read everyone.
        match wanted.ast:
            case Comparison(attr_path=path, op=CompareOperator.eq, value=str(value)) if value.isprintable():
                if (column := collection.columns.get(path.attr.lower())) is not None:
                    query = query.where(column.in_([value, value.lower()]))
        ids = self._db.scalars(query).all()
        for page in in_groups(ids, PAGE):
            yield from (each.id for each in collection.load(page) if wanted.match(each))
