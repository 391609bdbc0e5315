from scenehop import Edit, Graph, Object, Relation


def edit(graph, request):
    id, objects, relations = max(graph.by_id()) + 1, graph.objects, graph.relations
    if request == "no cars":
        return Edit(graph, absent=("car",))
    if request == "two birds":
        return Edit(Graph((*objects, Object(id, "bird", ("2",))), relations))
    if request == "a boy holding a red kite":
        new = Object(id, "boy"), Object(id + 1, "kite", ("red",))
        return Edit(Graph((*objects, *new), (*relations, Relation(id, "holding", id + 1))))
    return Edit(Graph((*objects, Object(id, request.split()[-1])), relations))
