package status

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
)

const pageSize = 250

// newPagingInformer lists in pages, and trims each as it arrives. Where the API
// server cannot stream a list, a plain informer holds all of it untrimmed, and
// that would be the process's peak of memory.
func newPagingInformer(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	return toolscache.NewSharedIndexInformer(inPages(toolscache.ToListerWatcherWithContext(source)), kind, resync, indexers)
}

func inPages(whole toolscache.ListerWatcherWithContext) *toolscache.ListWatch {
	listPage := func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		// A caller that sets no limit takes the first answer for the whole list.
		if options.Limit > 0 {
			// An API server may ignore the limit unless it is asked for the latest state.
			options.Limit, options.ResourceVersion, options.ResourceVersionMatch = pageSize, "", ""
		}
		page, err := whole.ListWithContext(ctx, options)
		if err != nil {
			return nil, err
		}
		return page, meta.EachListItem(page, func(item runtime.Object) error {
			_, err := trim(item)
			return err
		})
	}
	return &toolscache.ListWatch{ListWithContextFunc: listPage, WatchFuncWithContext: whole.WatchWithContext}
}
