import { skipToken, useQuery } from "@tanstack/react-query";
import { ReactFlowProvider } from "@xyflow/react";
import { useState } from "react";
import { useParams } from "react-router";
import { useNodeTypes, useProject } from "../api/queries";
import { Loaded } from "../common/Page";
import { Editor } from "./Editor";
import { fetchWorkflow } from "./queries";

export default function EditorPage() {
  const project = useProject();
  const { workflowId } = useParams();
  // The first save changes the URL, and the editor goes on as it was, with its undo history.
  const [created, setCreated] = useState<number>();
  const opened = workflowId && Number(workflowId) !== created ? Number(workflowId) : undefined;
  const types = useNodeTypes();
  const workflow = useQuery({
    queryKey: ["project", project.id, "draft", "opened", opened],
    queryFn: opened === undefined ? skipToken : () => fetchWorkflow(project.id, opened),
    // Editing begins from the newest revision, never from a cached one, and is not disturbed afterwards.
    gcTime: 0,
    staleTime: Infinity,
  });
  return (
    <Loaded query={types}>
      {(nodeTypes) => {
        const editor = (
          <ReactFlowProvider key={`${project.id}/${opened}`}>
            <Editor opened={workflow.data} nodeTypes={nodeTypes} onCreated={setCreated} />
          </ReactFlowProvider>
        );
        return opened === undefined ? editor : <Loaded query={workflow}>{() => editor}</Loaded>;
      }}
    </Loaded>
  );
}
