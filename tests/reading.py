"""Helpers for the tests that read users' files."""

import bench


def reader(folder):
    def graph(text, social=None, name="links.csv", member="", **options):
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        (folder / "social.csv").write_text(social or "")
        return bench.make_graph(folder / name / member, social and folder / "social.csv", **options)

    return graph


def links(graph, social=False):
    stored, ids = (graph.social.tocoo(), graph.users) if social else (graph.interactions.tocoo(), graph.items)
    return dict(zip(zip(graph.users[stored.row], ids[stored.col], strict=True), stored.data, strict=True))
