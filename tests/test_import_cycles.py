"""import-linter keeps the packages in layers. This keeps the files within them free of cycles."""

import grimp

ONE_THING = [
    {"engine.world.entities", "engine.world.world"},
    {"engine.compiler.expressions", "engine.compiler.paths"},
    {"engine.render.passes", "engine.render.renderer"},
]


def test_no_files_import_each_other_but_for_three_pairs():
    graph = grimp.build_graph("engine", cache_dir=None)
    reached = {module: graph.find_upstream_modules(module) for module in graph.modules}
    cycles = [
        {module, other}
        for module, others in reached.items()
        for other in others
        if module < other and module in reached[other]
    ]
    assert sorted(map(sorted, cycles)) == sorted(map(sorted, ONE_THING))
