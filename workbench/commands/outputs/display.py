"""One description of a result, shown as text in a console and as HTML in a notebook."""

from abc import ABC, abstractmethod

from workbench.text.blocks import Block


class Displayed(ABC):
    @abstractmethod
    def blocks(self) -> list[Block]: ...

    def __repr__(self) -> str:
        from workbench.text.terminal import as_text

        return as_text(self.blocks())

    def _repr_html_(self) -> str:
        from workbench.text.pages import as_html

        return as_html(self.blocks())
