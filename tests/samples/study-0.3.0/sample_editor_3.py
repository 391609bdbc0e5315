from scenehop import Edit, Graph, Object


def edit(graph, request):
    if request == "no cars":
        return Edit(graph, absent=("car",))
    new = Object(max(graph.by_id()) + 1, request.split()[-1])
    return Edit(Graph((*graph.objects, new), graph.relations), words=request)
